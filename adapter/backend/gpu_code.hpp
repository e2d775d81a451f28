// How the GPU code inside a program was built.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpudap::backend {

enum class DebugDetail : std::uint8_t { none, lines, full };

/// One compiled source file, for one architecture.
struct CodeUnit {
    /// As the compiler was given them. Several if they were linked on the device. Only nvcc names them, and only with
    /// debug information.
    std::vector<std::string> sources;
    DebugDetail detail = DebugDetail::none;
    /// As in "gfx90a" or "sm_90", or "compute_90" for code that the driver compiles.
    std::string architecture;
};

/// Empty if the file has none, or cannot be read.
std::vector<CodeUnit> read_gpu_code(const std::string& program);

/// The best that the units can have for this source. A header may be part of any of them.
DebugDetail detail_for(const std::vector<CodeUnit>& units, std::string_view source);

/// The compiler flags that give kernels their debug information, for each build system.
inline constexpr std::string_view cuda_debug_flags =
    "Build with nvcc -g -G. In CMake: target_compile_options(TARGET PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-g -G>). "
    "In qmake: add -g -G to the nvcc command in QMAKE_EXTRA_COMPILERS.";

inline constexpr std::string_view hip_debug_flags =
    "Build with hipcc -g -O0. In CMake: target_compile_options(TARGET PRIVATE $<$<COMPILE_LANGUAGE:HIP>:-g -O0>). "
    "In qmake: add -g -O0 to the hipcc command.";

}  // namespace gpudap::backend
