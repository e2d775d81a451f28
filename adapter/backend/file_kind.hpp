#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "backend/linked_libraries.hpp"

namespace gpudap::backend {

class Vendor;

struct FileKind {
    /// A launcher, such as a shell, may replace itself with any other program.
    enum class Type : std::uint8_t { not_elf, program, python, launcher, host_core, gpu_core };

    Type type = Type::not_elf;
    /// The file holds this vendor's GPU code or state. The pointer is null if the file shows none.
    const Vendor* vendor = nullptr;
    /// Only a library of the program's shows that vendor. The program may never use that part of it.
    bool is_through_library = false;

    bool is_core() const { return type == Type::host_core || type == Type::gpu_core; }
    bool operator==(const FileKind&) const = default;
};

/// Tells from its ELF headers what a file is.
FileKind inspect_file(const std::string& path);
/// Looks at the libraries that the file links too. GPU code that a program only loads at run time cannot be seen.
FileKind inspect_with_libraries(const LinkedProgram& program);
/// Tells what a running program is, from the libraries that it has loaded as well as from its file.
FileKind inspect_process(int process);
/// Tells what an ordinary core dump of this program is. Some vendors write the GPU's state into it.
FileKind host_core_of(FileKind program);

/// Whether this is the name of a Python script, or of an interpreter such as python3.12.
bool is_python(const std::string& path);

/// Whether the name is that of a GPU source or header. Any other file may hold kernels too.
bool is_gpu_source(std::string_view path);
/// Whether the path is whole, and is none of the system's, a toolkit's or a compiler's own.
bool is_users_source(std::string_view path);
/// Whether the name is that of a source that is compiled by itself, and was not made by a compiler.
bool is_users_translation_unit(std::string_view path);
/// Whether GPU code that was compiled from this source would record its name.
bool is_named_in_gpu_code(std::string_view path);

}  // namespace gpudap::backend
