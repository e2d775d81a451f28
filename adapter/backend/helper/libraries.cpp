#include "backend/helper/libraries.hpp"

namespace gpudap::backend::helper {
namespace {

/// The loader may or may not have added the library's base to an entry.
template <typename Table>
const Table* dynamic_table(const link_map& library, Elf64_Sxword tag) {
    for (const Elf64_Dyn* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
        const Word place = entry->d_un.d_ptr;
        if (entry->d_tag == tag)
            return as_pointer<const Table>(place < library.l_addr ? place + library.l_addr : place);
    }
    return nullptr;
}

// Only the hash tables tell how many symbols there are. In the newer one, the last chain ends at the last symbol.
std::size_t count_symbols(const link_map& library) {
    if (const auto* const table = dynamic_table<std::uint32_t>(library, DT_HASH)) return table[1];
    const auto* const table = dynamic_table<std::uint32_t>(library, DT_GNU_HASH);
    if (table == nullptr) return 0;
    const std::uint32_t* const buckets = table + 4 + (std::size_t{2} * table[2]);
    const std::uint32_t* const chains = buckets + table[0];
    std::size_t last = *std::max_element(buckets, chains);
    if (last < table[1]) return table[1];
    while ((chains[last - table[1]] & 1) == 0) ++last;
    return last + 1;
}

}  // namespace

std::string_view last_part_of(std::string_view path) {
    path.remove_prefix(path.rfind('/') + 1);
    return path;
}

std::span<const Elf64_Sym> symbols_of(const link_map& library) {
    return {dynamic_table<Elf64_Sym>(library, DT_SYMTAB), count_symbols(library)};
}

ExportedNames::ExportedNames(const link_map& library)
    : symbols_(dynamic_table<Elf64_Sym>(library, DT_SYMTAB)),
      names_(dynamic_table<char>(library, DT_STRTAB)),
      versions_(dynamic_table<Elf64_Half>(library, DT_VERSYM)) {}

std::string_view ExportedNames::of(const Elf64_Sym& symbol) const {
    constexpr Elf64_Half old_version = 0x8000;
    const bool is_old = versions_ != nullptr && (versions_[&symbol - symbols_] & old_version) != 0;
    return symbol.st_shndx == SHN_UNDEF || is_old ? "" : names_ + symbol.st_name;
}

Word find_symbol(const link_map& library, std::string_view name) {
    const ExportedNames names(library);
    for (const Elf64_Sym& symbol : symbols_of(library)) {
        if (names.of(symbol) == name) return library.l_addr + symbol.st_value;
    }
    return 0;
}

}  // namespace gpudap::backend::helper
