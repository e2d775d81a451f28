#include "backend/cuda/toolkit/toolkit.hpp"

namespace gpudap::backend {
namespace {

// NVIDIA does not document these records. They are as nvcc 12 and 13 write them.
struct FatbinHeader {
    std::uint32_t magic;
    std::uint16_t version;
    std::uint16_t header_size;
    std::uint64_t size;
};

struct FatbinEntry {
    std::uint16_t kind;
    std::uint16_t version;
    std::uint32_t header_size;
    std::uint64_t size;
    std::uint32_t compressed_size;
    std::uint32_t options_offset;
    std::uint32_t code_version;
    std::uint32_t architecture;
    std::uint32_t name_offset;
    std::uint32_t name_size;
    std::uint64_t flags;
};

constexpr std::uint32_t fatbin_magic = 0xba55ed50;
constexpr std::uint16_t ptx_kind = 1;
constexpr std::uint64_t debug_flag = 2;

CodeUnit unit_of(const FatbinEntry& entry, const std::string& name) {
    CodeUnit unit{.architecture = (entry.kind == ptx_kind ? "compute_" : "sm_") + std::to_string(entry.architecture)};
    // The device linker ends each name with a space. Its names and its flag tell only how the link was run.
    if (name.empty() || name.ends_with(' ')) return unit;
    unit.detail = (entry.flags & debug_flag) != 0 ? DebugDetail::full : DebugDetail::lines;
    unit.sources.push_back(name.substr(0, name.find('\0')));
    return unit;
}

void read_fatbin(ElfFile& file, std::uint64_t offset, std::uint64_t end, std::vector<CodeUnit>& units) {
    while (offset < end) {
        const std::optional<FatbinEntry> entry = file.read<FatbinEntry>(offset);
        if (!entry || entry->header_size < sizeof(FatbinEntry) || entry->size > end - offset) return;
        units.push_back(unit_of(*entry, file.bytes(offset + entry->name_offset, entry->name_size)));
        offset += entry->header_size + entry->size;
    }
}

void read_section(ElfFile& file, const Elf64_Shdr& section, std::vector<CodeUnit>& units) {
    constexpr std::uint64_t alignment = 8;
    for (std::uint64_t at = 0; at < section.sh_size; at = (at + alignment - 1) / alignment * alignment) {
        const std::optional<FatbinHeader> header = file.read<FatbinHeader>(section.sh_offset + at);
        if (!header || header->magic != fatbin_magic || header->header_size == 0 || header->size > section.sh_size)
            break;
        at += header->header_size;
        read_fatbin(file, section.sh_offset + at, section.sh_offset + at + header->size, units);
        at += header->size;
    }
}

}  // namespace

std::vector<CodeUnit> read_fatbins(const std::string& program, const Elf64_Shdr& section) {
    ElfFile file(program);
    std::vector<CodeUnit> units;
    read_section(file, section, units);
    // A separable build keeps each object's own code here, with the flags that it was compiled with.
    if (const std::optional<Elf64_Shdr> objects = file.section("__nv_relfatbin")) read_section(file, *objects, units);
    return units;
}

}  // namespace gpudap::backend
