// These write the PTX that looks at floats of any format.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "backend/cuda/probes/compiler/ptx_writer.hpp"
#include "backend/cuda/probes/monitors/float_operation.hpp"

namespace gpudap::backend::probes {

inline constexpr const char* nan_as_float = "0f7FC00000";
inline constexpr const char* infinity_as_float = "0f7F800000";

/// The text may also be an address, whose bits then pass for a double.
inline FloatValue wide_value(std::string text) {
    return {std::move(text), {FloatFormat::Scalar::wide}};
}

/// This gives the one or two numbers of a value, each as a float or a double.
std::vector<FloatValue> numbers_of(PtxWriter& writer, const FloatValue& value);
/// These two take one of those.
std::string as_double(PtxWriter& writer, const FloatValue& number);
std::string test_for_nan(PtxWriter& writer, const FloatValue& number);
/// The result is a number that is a NaN if any of these is, and else infinite if any is. All are doubles, or none.
FloatValue worst_of(PtxWriter& writer, const std::vector<FloatValue>& values);
/// This takes a pair of 16-bit floats. The top bit of each half of the result is set if that number is a NaN, or unless
/// `seeks_nans` holds, an infinity.
std::string carries_of_bad_halves(PtxWriter& writer, const FloatValue& pair, bool seeks_nans);
/// The result is 0 only if both origins are. One at which a bad value was made wins over a load.
std::string either_origin(PtxWriter& writer, const std::string& left, const std::string& right);

}  // namespace gpudap::backend::probes
