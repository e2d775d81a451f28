// These look into the libraries that the program has loaded, without the help of libc.
#pragma once

#include <link.h>

#include <string_view>

#include "backend/helper/system.hpp"

namespace gpudap::backend::helper {

std::string_view last_part_of(std::string_view path);
std::span<const Elf64_Sym> symbols_of(const link_map& library);

class ExportedNames {
public:
    explicit ExportedNames(const link_map& library);

    /// The name is empty unless the library defines the symbol, and in the version that new programs get.
    std::string_view of(const Elf64_Sym& symbol) const;
    std::string_view of_any(const Elf64_Sym& symbol) const { return names_ + symbol.st_name; }

private:
    const Elf64_Sym* symbols_;
    const char* names_;
    const Elf64_Half* versions_;
};

/// The result is 0 unless the library defines and exports it.
Word find_symbol(const link_map& library, std::string_view name);

}  // namespace gpudap::backend::helper
