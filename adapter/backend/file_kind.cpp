#include "backend/file_kind.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace gpudap::backend {
namespace {

constexpr Elf64_Half cuda_machine = 190;
/// A damaged header may claim any size.
constexpr std::uint64_t largest_table_read = std::uint64_t{16} << 20;

template <typename Header>
bool read_at(std::ifstream& file, std::uint64_t offset, Header& header) {
    file.seekg(static_cast<std::streamoff>(offset));
    return static_cast<bool>(file.read(reinterpret_cast<char*>(&header), sizeof header));
}

std::string read_table(std::ifstream& file, const Elf64_Shdr& section) {
    std::string table(std::min<std::uint64_t>(section.sh_size, largest_table_read), '\0');
    file.seekg(static_cast<std::streamoff>(section.sh_offset));
    file.read(table.data(), static_cast<std::streamsize>(table.size()));
    return table;
}

/// The names of the sections, and of the libraries and symbols that the program links to, each ending in a NUL.
std::string read_names(std::ifstream& file, const Elf64_Ehdr& header) {
    std::vector<Elf64_Shdr> sections(header.e_shnum);
    for (std::size_t index = 0; index < sections.size(); ++index) {
        if (!read_at(file, header.e_shoff + (index * header.e_shentsize), sections[index])) return {};
    }
    std::string names;
    if (header.e_shstrndx < sections.size()) names = read_table(file, sections[header.e_shstrndx]);
    const auto dynamic = std::ranges::find(sections, Elf64_Word{SHT_DYNAMIC}, &Elf64_Shdr::sh_type);
    if (dynamic != sections.end() && dynamic->sh_link < sections.size()) {
        names += read_table(file, sections[dynamic->sh_link]);
    }
    return names;
}

}  // namespace

FileKind inspect_file(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    Elf64_Ehdr header{};
    if (!read_at(file, 0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return FileKind::not_elf;
    if (header.e_type == ET_CORE) return header.e_machine == cuda_machine ? FileKind::cuda_core : FileKind::host_core;
    if (header.e_ident[EI_CLASS] != ELFCLASS64) return FileKind::host_program;

    const std::string names = read_names(file, header);
    const auto has = [&names](std::string_view name) { return names.find(name) != std::string::npos; };
    if (has(".nv_fatbin") || has("libcudart.so") || has("libcuda.so")) return FileKind::cuda_program;
    if (has(".hip_fatbin") || has("libamdhip64.so")) return FileKind::hip_program;
    return FileKind::host_program;
}

FileKind inspect_process(int process) {
    const std::string folder = "/proc/" + std::to_string(process);
    std::ifstream mappings(folder + "/maps");
    for (std::string line; std::getline(mappings, line);) {
        if (line.find("/libcuda.so") != std::string::npos) return FileKind::cuda_program;
    }
    return inspect_file(folder + "/exe");
}

bool is_python(const std::string& path) {
    constexpr std::string_view stem = "python";
    const std::string name = path.substr(path.rfind('/') + 1);
    return name.starts_with(stem) && name.find_first_not_of("0123456789.dmt", stem.size()) == std::string::npos;
}

}  // namespace gpudap::backend
