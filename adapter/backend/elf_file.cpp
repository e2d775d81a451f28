#include "backend/elf_file.hpp"

#include <algorithm>

namespace gpudap::backend {

ElfFile::ElfFile(const std::string& path, std::uint64_t start) : file_(path, std::ios::binary), start_(start) {
    const std::optional<Elf64_Ehdr> found = read<Elf64_Ehdr>(0);
    if (!found || std::memcmp(found->e_ident, ELFMAG, SELFMAG) != 0) return;
    header_ = found;
    if (found->e_ident[EI_CLASS] != ELFCLASS64 || found->e_type == ET_CORE) return;
    for (std::uint64_t index = 0; index < found->e_shnum; ++index) {
        const std::optional<Elf64_Shdr> each = read<Elf64_Shdr>(found->e_shoff + (index * found->e_shentsize));
        if (!each) return;
        sections_.push_back(*each);
    }
    if (found->e_shstrndx < sections_.size())
        section_names_ = bytes(sections_[found->e_shstrndx].sh_offset, sections_[found->e_shstrndx].sh_size);
}

std::optional<Elf64_Shdr> ElfFile::section(std::string_view name) const {
    for (const Elf64_Shdr& each : sections_) {
        if (each.sh_name < section_names_.size() && &section_names_[each.sh_name] == name) return each;
    }
    return std::nullopt;
}

std::string ElfFile::linked_names() {
    const auto dynamic = std::ranges::find(sections_, Elf64_Word{SHT_DYNAMIC}, &Elf64_Shdr::sh_type);
    if (dynamic == sections_.end() || dynamic->sh_link >= sections_.size()) return {};
    return bytes(sections_[dynamic->sh_link].sh_offset, sections_[dynamic->sh_link].sh_size);
}

std::vector<std::string> ElfFile::dynamic_texts(Elf64_Sxword tag) {
    const auto dynamic = std::ranges::find(sections_, Elf64_Word{SHT_DYNAMIC}, &Elf64_Shdr::sh_type);
    if (dynamic == sections_.end() || dynamic->sh_link >= sections_.size()) return {};
    const std::string entries = bytes(dynamic->sh_offset, dynamic->sh_size);
    std::vector<std::string> texts;
    for (std::size_t at = 0; at + sizeof(Elf64_Dyn) <= entries.size(); at += sizeof(Elf64_Dyn)) {
        Elf64_Dyn entry{};
        std::memcpy(&entry, &entries[at], sizeof entry);
        if (entry.d_tag == DT_NULL) break;
        if (entry.d_tag != tag) continue;
        constexpr std::uint64_t longest_text = 16384;
        const std::string text = bytes(sections_[dynamic->sh_link].sh_offset + entry.d_un.d_val, longest_text);
        texts.push_back(text.substr(0, text.find('\0')));
    }
    return texts;
}

std::string ElfFile::bytes(std::uint64_t offset, std::uint64_t size) {
    constexpr std::uint64_t largest_read = std::uint64_t{16} << 20;
    std::string content(std::min(size, largest_read), '\0');
    file_.clear();
    file_.seekg(static_cast<std::streamoff>(start_ + offset));
    file_.read(content.data(), static_cast<std::streamsize>(content.size()));
    content.resize(static_cast<std::size_t>(file_.gcount()));
    return content;
}

}  // namespace gpudap::backend
