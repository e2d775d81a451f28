#include "backend/cuda/toolkit/fatbin_format.hpp"
#include "backend/cuda/toolkit/toolkit.hpp"

namespace gpudap::backend {
namespace {

CodeUnit unit_of(const FatbinEntry& entry, const std::string& name) {
    CodeUnit unit{.architecture =
                      (entry.kind == FatbinEntry::ptx_kind ? "compute_" : "sm_") + std::to_string(entry.architecture)};
    // The device linker ends each name with a space. Its names and its flag tell only how the link was run.
    if (name.empty() || name.ends_with(' ')) return unit;
    unit.detail = (entry.flags & FatbinEntry::debug_flag) != 0 ? DebugDetail::full : DebugDetail::lines;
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
        if (!header || header->magic != FatbinHeader::expected_magic || header->header_size == 0 ||
            header->size > section.sh_size)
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
