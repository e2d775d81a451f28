#include "backend/file_kind.hpp"

#include <fstream>
#include <string_view>

#include "backend/elf_file.hpp"

namespace gpudap::backend {

FileKind inspect_file(const std::string& path) {
    constexpr Elf64_Half cuda_machine = 190;
    ElfFile file(path);
    const std::optional<Elf64_Ehdr> header = file.header();
    if (!header) return FileKind::not_elf;
    if (header->e_type == ET_CORE && header->e_machine == EM_AMDGPU) return FileKind::amd_gpu_core;
    if (header->e_type == ET_CORE) return header->e_machine == cuda_machine ? FileKind::cuda_core : FileKind::host_core;

    const std::string names = file.linked_names();
    const auto links_to = [&names](std::string_view name) { return names.find(name) != std::string::npos; };
    if (file.section(".nv_fatbin") || links_to("libcudart.so") || links_to("libcuda.so")) return FileKind::cuda_program;
    if (file.section(".hip_fatbin") || links_to("libamdhip64.so")) return FileKind::hip_program;
    return FileKind::host_program;
}

FileKind inspect_process(int process) {
    const std::string folder = "/proc/" + std::to_string(process);
    std::ifstream mappings(folder + "/maps");
    for (std::string line; std::getline(mappings, line);) {
        if (line.find("/libcuda.so") != std::string::npos) return FileKind::cuda_program;
        if (line.find("/libamdhip64.so") != std::string::npos) return FileKind::hip_program;
    }
    return inspect_file(folder + "/exe");
}

bool is_python(const std::string& path) {
    constexpr std::string_view stem = "python";
    const std::string name = path.substr(path.rfind('/') + 1);
    return name.starts_with(stem) && name.find_first_not_of("0123456789.dmt", stem.size()) == std::string::npos;
}

bool is_gpu_source(std::string_view path) {
    return path.ends_with(".cu") || path.ends_with(".cuh") || path.ends_with(".hip");
}

}  // namespace gpudap::backend
