#include "backend/file_kind.hpp"

#include <algorithm>
#include <vector>

#include "backend/elf_file.hpp"
#include "backend/registry.hpp"
#include "base/words.hpp"
#include "os/mapped_code.hpp"

namespace gpudap::backend {
namespace {

bool has_extension(std::string_view path, const std::vector<std::string_view>& extensions) {
    return std::ranges::any_of(extensions, [path](std::string_view extension) { return path.ends_with(extension); });
}

FileKind kind_through(const std::vector<std::string>& libraries) {
    for (const std::string& library : libraries) {
        if (const Vendor* const vendor = inspect_file(library).vendor) return {FileKind::Type::program, vendor, true};
    }
    return {FileKind::Type::program};
}

/// An interpreter that an upgrade has replaced has a note after its name.
bool is_pythons_code(const std::string& path) {
    return is_python(path.substr(0, path.rfind(" (deleted)"))) || path.find("/libpython") != std::string::npos;
}

}  // namespace

FileKind inspect_file(const std::string& path) {
    ElfFile file(path);
    const std::optional<Elf64_Ehdr> header = file.header();
    if (!header) return {FileKind::Type::not_elf};
    if (header->e_type == ET_CORE) {
        for (const Vendor* const vendor : vendors()) {
            if (header->e_machine == vendor->files().core_machine) return {FileKind::Type::gpu_core, vendor};
        }
        return {FileKind::Type::host_core};
    }

    const std::string names = file.linked_names();
    const auto is_linked = [&names](std::string_view name) { return names.find(name) != std::string::npos; };
    for (const Vendor* const vendor : vendors()) {
        if (file.section(vendor->files().code_section) || std::ranges::any_of(vendor->files().libraries, is_linked))
            return {FileKind::Type::program, vendor};
    }
    return {FileKind::Type::program};
}

FileKind inspect_with_libraries(const LinkedProgram& program) {
    const FileKind own = inspect_file(program.path());
    return own == FileKind{FileKind::Type::program} ? kind_through(program.libraries()) : own;
}

FileKind inspect_process(int process) {
    const std::string folder = "/proc/" + std::to_string(process);
    std::vector<std::string> paths = os::mapped_code(folder);
    for (const std::string& path : paths) {
        for (const Vendor* const vendor : vendors()) {
            if (path.find(std::string("/").append(vendor->files().libraries.front())) != std::string::npos)
                return {FileKind::Type::program, vendor};
        }
    }
    const FileKind own = inspect_file(folder + "/exe");
    if (own != FileKind{FileKind::Type::program}) return own;
    const bool runs_python = std::ranges::any_of(paths, is_pythons_code);
    // The process may be in a container, with files of its own.
    for (std::string& path : paths) path.insert(0, folder + "/root");
    const FileKind linked = kind_through(paths);
    return linked.vendor == nullptr && runs_python ? FileKind{FileKind::Type::python} : linked;
}

FileKind host_core_of(FileKind program) {
    const bool holds_gpu = program.vendor != nullptr && program.vendor->files().host_cores_hold_gpu;
    return {FileKind::Type::host_core, holds_gpu ? program.vendor : nullptr, holds_gpu && program.is_through_library};
}

bool is_python(const std::string& path) {
    constexpr std::string_view stem = "python";
    const std::string name = path.substr(path.rfind('/') + 1);
    return name.ends_with(".py") ||
           (name.starts_with(stem) && name.find_first_not_of("0123456789.dmt", stem.size()) == std::string::npos);
}

bool is_gpu_source(std::string_view path) {
    return std::ranges::any_of(vendors(), [path](const Vendor* vendor) {
        return has_extension(path, vendor->files().source_extensions) ||
               has_extension(path, vendor->files().header_extensions);
    });
}

// A container often has its project in /usr/src, where a distribution keeps only its sources for debugging.
bool is_users_source(std::string_view path) {
    const bool is_project = path.starts_with("/usr/src/") || path.starts_with("/usr/local/src/");
    const bool is_systems = path.starts_with("/usr/src/debug/") || (path.starts_with("/usr/") && !is_project);
    const bool is_installed =
        path.starts_with("/opt/conda/") || (path.starts_with("/opt/") && contains(path, "/include/"));
    return path.starts_with('/') && !is_systems && !is_installed && !path.ends_with(".stub.c");
}

bool is_users_translation_unit(std::string_view path) {
    bool is_compiled = path.ends_with(".cpp") || path.ends_with(".cc");
    for (const Vendor* const vendor : vendors()) {
        if (vendor->is_temporary_source(path)) return false;
        is_compiled = is_compiled || has_extension(path, vendor->files().source_extensions);
    }
    return is_compiled && (!path.starts_with('/') || is_users_source(path));
}

bool is_named_in_gpu_code(std::string_view path) {
    return std::ranges::any_of(vendors(), [path](const Vendor* vendor) {
        return vendor->files().code_names_sources && has_extension(path, vendor->files().source_extensions);
    });
}

}  // namespace gpudap::backend
