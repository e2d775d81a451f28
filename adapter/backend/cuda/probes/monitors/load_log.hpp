// With -G, a loaded number passes through the stack and through calls before it is used, if it ever is. So each thread
// logs the NaNs that it loads, and finds their addresses again by their *keys*. A key is the top 16 bits of a NaN
// without its sign, which are a NaN as a half whatever the format is.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "backend/cuda/probes/code/ptx_module.hpp"

namespace gpudap::backend::probes {

/// It takes the address of a key's two bytes, and a `sought_nan` whose size is that of the load.
inline constexpr std::string_view log_load_function = "gpu_dap_log_load";
/// It takes the `sought_nan` of a number, and that of what a conversion has made of it.
inline constexpr std::string_view log_conversion_function = "gpu_dap_log_conversion";
/// This is `judge_number_function` for a mode that has a `sought_nan` too.
inline constexpr std::string_view judge_use_function = "gpu_dap_judge_use";

/// These are the parts of a word that describes a NaN. They leave room for `number_mode`.
namespace sought_nan {
/// The bits are known to be a float. A use that lacks this counts only if its load had it.
inline constexpr std::uint32_t is_float = 1U << 8;
/// The use makes no NaN, and so counts only for one that is in the log.
inline constexpr std::uint32_t must_be_logged = 1U << 9;
/// The size is in bytes, and at most 8.
inline constexpr int size_shift = 12;
/// The key is 0 in a lane that has no NaN.
inline constexpr int key_shift = 16;
}  // namespace sought_nan

/// This defines the functions above and their variable.
std::string load_log_functions();
/// This declares the log on a kernel's stack, and tells the functions that the kernel calls where it is.
std::string opening_of_load_log(const PtxFunction& kernel);

}  // namespace gpudap::backend::probes
