// The follower stands between a program and a few functions of libc and of the driver.
#pragma once

#include <string_view>

#include "backend/helper/wrapping.hpp"

namespace gpudap::backend::follower {

using helper::call_wrapped;
using helper::Word;
using helper::wrap;

/// The result is 0 if there is no such symbol. The program's own copy of a variable comes before libc's.
Word find_in_libc(std::string_view name);

/// Each of these gives the address that the program is to call for `name`, which for most is `function` itself.
Word wrap_waiting(std::string_view name, Word function);
Word wrap_starting(std::string_view name, Word function);

}  // namespace gpudap::backend::follower
