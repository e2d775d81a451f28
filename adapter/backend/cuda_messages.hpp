// Reads what cuda-gdb says of a failure, much of which is prose.
#pragma once

#include <optional>
#include <string_view>

#include "backend/gpu_types.hpp"
#include "mi/value.hpp"

namespace gpudap::backend {

inline constexpr std::string_view cuda_assert_handler = "__assert_fail";

/// Empty if the label is missing, and the whole rest if the ending is.
std::string_view text_between(std::string_view text, std::string_view label, std::string_view ending);

/// `thread` is the one that the results name.
std::optional<Fault> read_cuda_fault(const mi::Value& results, const GpuThread& thread);
std::optional<ApiError> read_cuda_api_error(const mi::Value& results, std::string_view console);

}  // namespace gpudap::backend
