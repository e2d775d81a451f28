#include "backend/cuda/helper/driver.hpp"

namespace gpudap::backend::helper {
namespace {

const link_map* driver_library = nullptr;

/// The loader may or may not have added the library's base to an entry.
template <typename Table>
const Table* dynamic_table(Elf64_Sxword tag) {
    for (const Elf64_Dyn* entry = driver_library->l_ld; entry->d_tag != DT_NULL; ++entry) {
        const Word place = entry->d_un.d_ptr;
        if (entry->d_tag == tag)
            return as_pointer<const Table>(place < driver_library->l_addr ? place + driver_library->l_addr : place);
    }
    return nullptr;
}

// Only the hash tables tell how many symbols there are. In the newer one, the last chain ends at the last symbol.
std::size_t count_symbols() {
    if (const auto* const table = dynamic_table<std::uint32_t>(DT_HASH)) return table[1];
    const auto* const table = dynamic_table<std::uint32_t>(DT_GNU_HASH);
    if (table == nullptr) return 0;
    const std::uint32_t* const buckets = table + 4 + (std::size_t{2} * table[2]);
    const std::uint32_t* const chains = buckets + table[0];
    std::size_t last = *std::max_element(buckets, chains);
    if (last < table[1]) return 0;
    while ((chains[last - table[1]] & 1) == 0) ++last;
    return last + 1;
}

}  // namespace

Result call_with(Word function, const Arguments& arguments) {
    const auto [a, b, c, d, e, f, g, h, i, j, k] = arguments;
    return as_pointer<Result(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word)>(function)(
        a, b, c, d, e, f, g, h, i, j, k);
}

void use_driver(const link_map& library) {
    driver_library = &library;
}

Word find_driver_function(std::string_view name) {
    const auto* const names = dynamic_table<char>(DT_STRTAB);
    for (const Elf64_Sym& symbol : std::span(dynamic_table<Elf64_Sym>(DT_SYMTAB), count_symbols())) {
        if (symbol.st_shndx != SHN_UNDEF && name == names + symbol.st_name)
            return driver_library->l_addr + symbol.st_value;
    }
    return 0;
}

bool is_driver_new_enough() {
    return find_driver_function("cuFuncLoad") != 0;
}

bool is_capturing(Word stream) {
    int status = 0;
    return !driver<"cuStreamIsCapturing">(stream, &status) || status != 0;
}

}  // namespace gpudap::backend::helper
