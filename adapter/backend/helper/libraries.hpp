// These look into the libraries that the program has loaded, without the help of libc.
#pragma once

#include <link.h>

#include <string_view>

#include "backend/helper/system.hpp"

namespace gpudap::backend::helper {

std::string_view last_part_of(std::string_view path);
/// The result is 0 unless the library defines and exports it.
Word find_symbol(const link_map& library, std::string_view name);

}  // namespace gpudap::backend::helper
