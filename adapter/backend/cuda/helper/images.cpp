#include "backend/cuda/helper/images.hpp"

#include <elf.h>

#include "backend/cuda/toolkit/fatbin_format.hpp"

namespace gpudap::backend::helper {
namespace {

/// The runtime passes this in place of the fatbin itself.
struct FatbinWrapper {
    static constexpr std::uint32_t expected_magic = 0x466243b1;
    static constexpr std::uint32_t linked_version = 2;

    std::uint32_t magic;
    std::uint32_t version;
    const char* fatbin;
    /// In the linked version, this list ends with a null.
    const char* const* objects;
};

template <typename Record>
const Record& record_at(const char* start, std::uint64_t offset = 0) {
    return *reinterpret_cast<const Record*>(start + offset);
}

bool is_fatbin(const char* start) {
    return record_at<std::uint32_t>(start) == FatbinHeader::expected_magic;
}

bool is_elf(const char* start) {
    return std::string_view(start, SELFMAG) == ELFMAG;
}

std::span<const Elf64_Shdr> sections_of(const char* start) {
    const auto& header = record_at<Elf64_Ehdr>(start);
    return {&record_at<Elf64_Shdr>(start, header.e_shoff), header.e_shnum};
}

enum class DebugLevel : std::uint8_t { none, lines, variables };

DebugLevel debug_level_of_cubin(const char* start) {
    const std::span<const Elf64_Shdr> sections = sections_of(start);
    const std::size_t names = record_at<Elf64_Ehdr>(start).e_shstrndx;
    if (names >= sections.size()) return DebugLevel::none;
    DebugLevel level = DebugLevel::none;
    for (const Elf64_Shdr& section : sections) {
        const std::string_view name = start + sections[names].sh_offset + section.sh_name;
        if (name.starts_with(".nv_debug_info_reg_sass")) return DebugLevel::variables;
        if (name.starts_with(".nv_debug_ptx_txt")) level = DebugLevel::lines;
    }
    return level;
}

DebugLevel debug_level_of(const char* start) {
    if (is_elf(start)) return debug_level_of_cubin(start);
    if (!is_fatbin(start)) {
        const std::string_view ptx = start;
        if (ptx.find(", debug") != std::string_view::npos) return DebugLevel::variables;
        return ptx.find(".file") != std::string_view::npos ? DebugLevel::lines : DebugLevel::none;
    }
    const auto& header = record_at<FatbinHeader>(start);
    DebugLevel level = DebugLevel::none;
    for (std::uint64_t at = 0; at + sizeof(FatbinEntry) <= header.size;) {
        const auto& entry = record_at<FatbinEntry>(start, header.header_size + at);
        if ((entry.flags & FatbinEntry::debug_flag) != 0) return DebugLevel::variables;
        // nvcc names the source of an entry only if that has lines.
        if (entry.name_size != 0) level = DebugLevel::lines;
        if (entry.header_size == 0) break;
        at += entry.header_size + entry.size;
    }
    return level;
}

}  // namespace

std::string_view bytes_of_image(const char* start) {
    if (record_at<std::uint32_t>(start) == FatbinWrapper::expected_magic)
        start = record_at<FatbinWrapper>(start).fatbin;
    if (is_fatbin(start))
        return {start, record_at<FatbinHeader>(start).header_size + record_at<FatbinHeader>(start).size};
    if (!is_elf(start)) return start;
    // A cubin ends with its tables of sections and segments.
    const auto& header = record_at<Elf64_Ehdr>(start);
    return {start, std::max(header.e_shoff + (header.e_shnum * sizeof(Elf64_Shdr)),
                            header.e_phoff + (header.e_phnum * sizeof(Elf64_Phdr)))};
}

Image rebuildable_image_at(const char* start) {
    Image image;
    if (start == nullptr) return image;
    if (const auto& wrapper = record_at<FatbinWrapper>(start); wrapper.magic == FatbinWrapper::expected_magic) {
        std::size_t count = 0;
        while (wrapper.version == FatbinWrapper::linked_version && wrapper.objects != nullptr &&
               wrapper.objects[count] != nullptr)
            ++count;
        image = {.objects = {wrapper.objects, count}, .is_static = true};
        start = wrapper.fatbin;
    }
    DebugLevel level = debug_level_of(start);
    for (const char* const object : image.objects)
        level = std::max(level, debug_level_of(bytes_of_image(object).begin()));
    if (level != DebugLevel::none) image.bytes = bytes_of_image(start);
    image.has_variables = level == DebugLevel::variables;
    return image;
}

}  // namespace gpudap::backend::helper
