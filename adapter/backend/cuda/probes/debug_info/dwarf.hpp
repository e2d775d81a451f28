// This file adapts libdw, which wants an ELF file with its addresses filled in.
#pragma once

#include <elfutils/libdw.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpudap::backend::probes {

/// The keys are the names of sections, such as ".debug_info".
using DwarfSections = std::map<std::string, std::string>;

class DwarfImage {
public:
    /// Sections that libdw cannot open are refused.
    explicit DwarfImage(const DwarfSections& sections);
    DwarfImage(const DwarfImage&) = delete;
    DwarfImage& operator=(const DwarfImage&) = delete;

    Dwarf* get() const { return dwarf_.get(); }
    std::vector<Dwarf_Die> units() const;
    /// This tells how far into its section some data lies that libdw has given out.
    std::size_t offset_in(const std::string& section, const unsigned char* data) const;

private:
    std::string bytes_;
    std::map<std::string, std::size_t> section_starts_;
    std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
    std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_{nullptr, dwarf_end};
};

std::vector<Dwarf_Die> children_of(Dwarf_Die die);

/// These also look in the entry that an inlined copy or a definition stems from.
std::string_view text_attribute(Dwarf_Die die, unsigned attribute);
std::optional<std::uint64_t> number_attribute(Dwarf_Die die, unsigned attribute);
std::optional<Dwarf_Die> referenced_entry(Dwarf_Die die, unsigned attribute);

/// This gives the bits of the entry's constant value, if it has one of at most 8 bytes.
std::optional<std::uint64_t> constant_bits(Dwarf_Die die);

}  // namespace gpudap::backend::probes
