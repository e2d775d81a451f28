#pragma once

#include <cstdint>
#include <string>

namespace gpudap::backend {

enum class FileKind : std::uint8_t { not_elf, host_program, cuda_program, hip_program, host_core, cuda_core };

/// Tells from its ELF headers what a file is. GPU code that a program only loads at run time cannot be seen.
FileKind inspect_file(const std::string& path);

}  // namespace gpudap::backend
