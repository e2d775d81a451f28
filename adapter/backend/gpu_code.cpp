#include "backend/gpu_code.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>

#include "backend/elf_file.hpp"
#include "backend/labelled_text.hpp"

namespace gpudap::backend {
namespace {

// NVIDIA does not document these. They are as nvcc 12 and 13 write them.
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

// Clang's offload bundles: a count, and then for each image its offset, its size and a name such as
// "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-". One that is compressed cannot be read.
std::vector<CodeUnit> read_bundles(ElfFile& file, const std::string& program, const Elf64_Shdr& section) {
    constexpr std::string_view magic = "__CLANG_OFFLOAD_BUNDLE__";
    constexpr std::uint64_t bundle_alignment = 4096;
    constexpr std::uint64_t most_images = 256;
    using Entry = std::array<std::uint64_t, 3>;
    std::vector<CodeUnit> units;
    for (std::uint64_t start = section.sh_offset;
         start - section.sh_offset < section.sh_size && file.bytes(start, magic.size()) == magic;) {
        const std::uint64_t count = std::min(file.read<std::uint64_t>(start + magic.size()).value_or(0), most_images);
        std::uint64_t at = start + magic.size() + sizeof count;
        std::uint64_t bundle_size = 1;
        for (std::uint64_t index = 0; index < count; ++index) {
            const auto [offset, size, name_size] = file.read<Entry>(at).value_or(Entry{});
            const std::string name = file.bytes(at + sizeof(Entry), std::min(name_size, bundle_alignment));
            at += sizeof(Entry) + name_size;
            bundle_size = std::max(bundle_size, std::min(offset + size, section.sh_size));
            const std::string_view target = text_between(name, "-gfx", ":");
            if (!target.empty())
                units.push_back(
                    {{},
                     ElfFile(program, start + offset).has_debug_information() ? DebugDetail::full : DebugDetail::none,
                     "gfx" + std::string(target)});
        }
        start += (bundle_size + bundle_alignment - 1) / bundle_alignment * bundle_alignment;
    }
    return units;
}

}  // namespace

std::vector<CodeUnit> read_gpu_code(const std::string& program) {
    constexpr std::uint64_t alignment = 8;
    ElfFile file(program);
    if (const std::optional<Elf64_Shdr> bundles = file.section(".hip_fatbin"))
        return read_bundles(file, program, *bundles);
    const Elf64_Shdr section = file.section(".nv_fatbin").value_or(Elf64_Shdr{});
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

DebugDetail detail_for(const std::vector<CodeUnit>& units, std::string_view source) {
    const auto is_namesake = [source](const std::string& path) {
        return std::filesystem::path(path).filename() == std::filesystem::path(source).filename();
    };
    DebugDetail best = DebugDetail::none;
    for (const CodeUnit& unit : units) {
        if (!source.ends_with(".cu") || unit.sources.empty() || std::ranges::any_of(unit.sources, is_namesake))
            best = std::max(best, unit.detail);
    }
    return best;
}

}  // namespace gpudap::backend
