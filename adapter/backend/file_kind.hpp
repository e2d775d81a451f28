#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpudap::backend {

enum class FileKind : std::uint8_t {
    not_elf,
    host_program,
    cuda_program,
    hip_program,
    host_core,
    cuda_core,
    python,
    amd_gpu_core
};

/// Tells from its ELF headers what a file is. GPU code that a program only loads at run time cannot be seen.
FileKind inspect_file(const std::string& path);

/// The same for a running program, which shows the GPU libraries that it has loaded as well.
FileKind inspect_process(int process);

/// Whether this is the name of a Python interpreter, such as python3.12.
bool is_python(const std::string& path);

/// By its name. Any other file may hold kernels too.
bool is_gpu_source(std::string_view path);

inline bool is_core(FileKind kind) {
    return kind == FileKind::host_core || kind == FileKind::cuda_core || kind == FileKind::amd_gpu_core;
}

}  // namespace gpudap::backend
