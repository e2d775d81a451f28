// Reads what cuda-gdb says of a failure, much of which is prose.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backend/gpu_types.hpp"
#include "backend/labelled_text.hpp"
#include "mi/value.hpp"

namespace gpudap::backend {

inline constexpr std::string_view cuda_assert_handler = "__assert_fail";

Fault::Kind kind_of_cuda_fault(std::string_view words);
/// This gives a sentence with no full stop for a fault that is of no common kind, or nothing.
std::string_view meaning_of_cuda_fault(std::string_view name);

/// `thread` is the one that the results name.
std::optional<Fault> read_cuda_fault(const mi::Value& results, std::string_view console, const GpuThread& thread);
std::optional<ApiError> read_cuda_api_error(const mi::Value& results, std::string_view console);
/// This names the result in a message on a failed call, or gives nothing. Before 12.9, such a message has only a
/// number.
std::string cuda_result_in(std::string_view message);

/// A launch can run out of memory too, and is no allocation.
bool is_failed_cuda_allocation(std::string_view call, std::string_view code);

}  // namespace gpudap::backend
