// These write the PTX that looks at floats of any format.
#pragma once

#include <string>
#include <vector>

#include "backend/cuda/probes/compiler/ptx_writer.hpp"
#include "backend/cuda/probes/monitors/float_operation.hpp"

namespace gpudap::backend::probes {

inline constexpr const char* nan_as_double = "0d7FF8000000000000";
inline constexpr const char* infinity_as_double = "0d7FF0000000000000";

/// This gives the one or two numbers of a value, each as a float or a double.
std::vector<FloatValue> numbers_of(PtxWriter& writer, const FloatValue& value);
/// This takes one of those.
std::string as_double(PtxWriter& writer, const FloatValue& number);
/// The result is a double that is a NaN if any of the numbers is, and else infinite if any is.
std::string worst_of(PtxWriter& writer, const std::vector<FloatValue>& values);
/// This does the same for one double in each lane of the warp.
std::string worst_in_warp(PtxWriter& writer, const std::string& own);
/// An origin is the number of the monitor at which a bad value was made, or 0. The result is 0 only if both are.
std::string either_origin(PtxWriter& writer, const std::string& left, const std::string& right);

}  // namespace gpudap::backend::probes
