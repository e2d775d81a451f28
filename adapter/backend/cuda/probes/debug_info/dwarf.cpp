#include "backend/cuda/probes/debug_info/dwarf.hpp"

#include <dwarf.h>
#include <elf.h>

#include <cstring>

#include "backend/cuda/probes/code/bytes.hpp"

namespace gpudap::backend::probes {

DwarfImage::DwarfImage(const DwarfSections& sections) : bytes_(sizeof(Elf64_Ehdr), '\0') {
    std::string names(1, '\0');
    std::vector<Elf64_Shdr> headers(1);
    const auto add = [&](Elf64_Word type, std::size_t name, std::string_view content) {
        headers.push_back({.sh_name = static_cast<Elf64_Word>(name),
                           .sh_type = type,
                           .sh_offset = bytes_.size(),
                           .sh_size = content.size(),
                           .sh_addralign = 1});
        bytes_ += content;
    };
    for (const auto& [name, content] : sections) {
        section_starts_[name] = bytes_.size();
        add(SHT_PROGBITS, names.size(), content);
        names += name + '\0';
    }
    add(SHT_STRTAB, 0, names);
    bytes_.resize((bytes_.size() + 7) / 8 * 8);

    const Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                            .e_type = ET_EXEC,
                            .e_version = EV_CURRENT,
                            .e_shoff = bytes_.size(),
                            .e_ehsize = sizeof(Elf64_Ehdr),
                            .e_shentsize = sizeof(Elf64_Shdr),
                            .e_shnum = static_cast<Elf64_Half>(headers.size()),
                            .e_shstrndx = static_cast<Elf64_Half>(headers.size() - 1)};
    bytes_.replace(0, sizeof header, bytes_of(header));
    for (const Elf64_Shdr& each : headers) bytes_ += bytes_of(each);

    elf_version(EV_CURRENT);
    elf_.reset(elf_memory(bytes_.data(), bytes_.size()));
    if (elf_) dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
    if (!dwarf_) refuse("its debug information cannot be read: {}", dwarf_errmsg(-1));
}

std::vector<Dwarf_Die> DwarfImage::units() const {
    std::vector<Dwarf_Die> found;
    Dwarf_CU* unit = nullptr;
    Dwarf_Die die{};
    while (dwarf_get_units(get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0) found.push_back(die);
    return found;
}

std::size_t DwarfImage::offset_in(const std::string& section, const unsigned char* data) const {
    return static_cast<std::size_t>(reinterpret_cast<const char*>(data) - bytes_.data()) - section_starts_.at(section);
}

std::vector<Dwarf_Die> children_of(Dwarf_Die die) {
    std::vector<Dwarf_Die> children;
    Dwarf_Die child{};
    for (int status = dwarf_child(&die, &child); status == 0; status = dwarf_siblingof(&child, &child))
        children.push_back(child);
    return children;
}

std::string_view text_attribute(Dwarf_Die die, unsigned attribute) {
    Dwarf_Attribute found{};
    const char* const text = dwarf_formstring(dwarf_attr_integrate(&die, attribute, &found));
    return text != nullptr ? text : "";
}

std::optional<std::uint64_t> number_attribute(Dwarf_Die die, unsigned attribute) {
    Dwarf_Attribute found{};
    Dwarf_Word number = 0;
    if (dwarf_formudata(dwarf_attr_integrate(&die, attribute, &found), &number) != 0) return std::nullopt;
    return number;
}

std::optional<Dwarf_Die> referenced_entry(Dwarf_Die die, unsigned attribute) {
    Dwarf_Attribute found{};
    Dwarf_Die target{};
    if (dwarf_formref_die(dwarf_attr_integrate(&die, attribute, &found), &target) == nullptr) return std::nullopt;
    return target;
}

std::optional<std::uint64_t> constant_bits(Dwarf_Die die) {
    Dwarf_Attribute found{};
    Dwarf_Block block{};
    if (dwarf_formblock(dwarf_attr_integrate(&die, DW_AT_const_value, &found), &block) != 0)
        return number_attribute(die, DW_AT_const_value);
    std::uint64_t bits = 0;
    if (block.length > sizeof bits) return std::nullopt;
    std::memcpy(&bits, block.data, block.length);
    return bits;
}

}  // namespace gpudap::backend::probes
