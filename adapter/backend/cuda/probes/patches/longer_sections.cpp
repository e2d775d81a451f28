#include "backend/cuda/probes/patches/longer_sections.hpp"

#include <elf.h>

#include <cstdint>
#include <vector>

#include "backend/cuda/probes/code/bytes.hpp"

namespace gpudap::backend::probes {
namespace {

template <typename Record, typename Change>
void change_records(std::string& bytes, std::uint64_t offset, std::uint64_t count, const Change& change) {
    for (std::uint64_t index = 0; index < count; ++index, offset += sizeof(Record)) {
        auto record = record_at<Record>(bytes, offset);
        change(record);
        bytes.replace(offset, sizeof record, bytes_of(record));
    }
}

}  // namespace

// libelf would lay the sections out anew, but leaves the segments that hold them to its caller.
std::string with_longer_sections(std::string_view cubin, const std::map<std::size_t, std::string>& tails) {
    std::string longer;
    std::map<std::uint64_t, std::uint64_t> shift_from{{0, 0}};
    std::size_t copied = 0;
    for (const auto& [end, tail] : tails) {
        longer.append(part_of(cubin, copied, end - copied)).append(tail);
        copied = end;
        shift_from[end] = longer.size() - end;
    }
    longer.append(cubin.substr(copied));
    const auto moved = [&](std::uint64_t offset) { return offset + std::prev(shift_from.upper_bound(offset))->second; };

    auto file = record_at<Elf64_Ehdr>(cubin, 0);
    // With very many sections, their number stands in the first one's header.
    const std::uint64_t count = file.e_shnum != 0 ? file.e_shnum : record_at<Elf64_Shdr>(cubin, file.e_shoff).sh_size;
    file.e_phoff = moved(file.e_phoff);
    file.e_shoff = moved(file.e_shoff);
    longer.replace(0, sizeof file, bytes_of(file));

    change_records<Elf64_Phdr>(longer, file.e_phoff, file.e_phnum, [&](Elf64_Phdr& segment) {
        const std::uint64_t size = moved(segment.p_offset + segment.p_filesz) - moved(segment.p_offset);
        segment.p_offset = moved(segment.p_offset);
        segment.p_memsz += size - segment.p_filesz;
        segment.p_filesz = size;
    });
    std::vector<std::uint64_t> old_sizes;
    std::vector<std::uint64_t> new_sizes;
    Elf64_Shdr symbols{};
    change_records<Elf64_Shdr>(longer, file.e_shoff, count, [&](Elf64_Shdr& section) {
        old_sizes.push_back(section.sh_size);
        if ((section.sh_flags & SHF_EXECINSTR) != 0)
            section.sh_size = moved(section.sh_offset + section.sh_size) - moved(section.sh_offset);
        section.sh_offset = moved(section.sh_offset);
        new_sizes.push_back(section.sh_size);
        if (section.sh_type == SHT_SYMTAB) symbols = section;
    });
    change_records<Elf64_Sym>(longer, symbols.sh_offset, symbols.sh_size / sizeof(Elf64_Sym), [&](Elf64_Sym& symbol) {
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx < count &&
            symbol.st_value + symbol.st_size == old_sizes[symbol.st_shndx])
            symbol.st_size = new_sizes[symbol.st_shndx] - symbol.st_value;
    });
    return longer;
}

}  // namespace gpudap::backend::probes
