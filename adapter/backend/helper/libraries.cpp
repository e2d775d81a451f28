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
    if (last < table[1]) return 0;
    while ((chains[last - table[1]] & 1) == 0) ++last;
    return last + 1;
}

}  // namespace

std::string_view last_part_of(std::string_view path) {
    path.remove_prefix(path.rfind('/') + 1);
    return path;
}

Word find_symbol(const link_map& library, std::string_view name) {
    const auto* const names = dynamic_table<char>(library, DT_STRTAB);
    for (const Elf64_Sym& symbol : std::span(dynamic_table<Elf64_Sym>(library, DT_SYMTAB), count_symbols(library))) {
        if (symbol.st_shndx != SHN_UNDEF && name == names + symbol.st_name)
            return library.l_addr + symbol.st_value;
    }
    return 0;
}

}  // namespace gpudap::backend::helper
