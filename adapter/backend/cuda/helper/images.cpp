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

bool is_debug_code(const char* start) {
    if (is_elf(start)) {
        const std::span<const Elf64_Shdr> sections = sections_of(start);
        const std::size_t names = record_at<Elf64_Ehdr>(start).e_shstrndx;
        return names < sections.size() && std::ranges::any_of(
                                              sections,
                                              [&](const Elf64_Shdr& section) {
                                                  const std::string_view name =
                                                      start + sections[names].sh_offset + section.sh_name;
                                                  return name.starts_with(".nv_debug_info_reg_sass");
                                              });
    }
    if (!is_fatbin(start)) return std::string_view(start).find(", debug") != std::string_view::npos;
    const auto& header = record_at<FatbinHeader>(start);
    for (std::uint64_t at = 0; at + sizeof(FatbinEntry) <= header.size;) {
        const auto& entry = record_at<FatbinEntry>(start, header.header_size + at);
        if ((entry.flags & FatbinEntry::debug_flag) != 0) return true;
        if (entry.header_size == 0) break;
        at += entry.header_size + entry.size;
    }
    return false;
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

Image debug_image_at(const char* start) {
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
    const auto is_debug_object = [](const char* object) { return is_debug_code(bytes_of_image(object).begin()); };
    if (is_debug_code(start) || std::ranges::any_of(image.objects, is_debug_object))
        image.bytes = bytes_of_image(start);
    return image;
}

}  // namespace gpudap::backend::helper
