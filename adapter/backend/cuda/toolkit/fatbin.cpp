#include <sstream>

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
    if (!name.empty()) unit.detail = (entry.flags & debug_flag) != 0 ? DebugDetail::full : DebugDetail::lines;
    // The device linker ends each name with a space.
    std::istringstream names(name);
    for (std::string each; std::getline(names, each, name.ends_with(' ') ? ' ' : '\0');) unit.sources.push_back(each);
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

}  // namespace

std::vector<CodeUnit> read_fatbins(const std::string& program, const Elf64_Shdr& section) {
    constexpr std::uint64_t alignment = 8;
    ElfFile file(program);
    std::vector<CodeUnit> units;
    for (std::uint64_t at = 0; at < section.sh_size; at = (at + alignment - 1) / alignment * alignment) {
        const std::optional<FatbinHeader> header = file.read<FatbinHeader>(section.sh_offset + at);
        if (!header || header->magic != fatbin_magic || header->header_size == 0 || header->size > section.sh_size)
            break;
        at += header->header_size;
        read_fatbin(file, section.sh_offset + at, section.sh_offset + at + header->size, units);
        at += header->size;
    }
    return units;
}

}  // namespace gpudap::backend
