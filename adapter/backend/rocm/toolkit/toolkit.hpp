// These know ROCm's files and where it is installed.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/vendor.hpp"

namespace gpudap::backend {

inline constexpr std::string_view rocm_places = "on PATH, under ROCM_PATH, or in /opt/rocm*";

inline constexpr std::string_view hip_debug_flags =
    "Build with hipcc -g -O0. In CMake: target_compile_options(TARGET PRIVATE $<$<COMPILE_LANGUAGE:HIP>:-g -O0>). "
    "In qmake: add -g -O0 to the hipcc command.";

std::optional<std::string> find_rocgdb(const SearchPlaces& places);

std::vector<CodeUnit> read_bundles(const std::string& program, const Elf64_Shdr& section);

Checks check_rocm(const CheckSubject& subject);

}  // namespace gpudap::backend
