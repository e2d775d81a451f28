// The follower stands between a program and a few functions of libc and of the driver.
#pragma once

#include <string_view>

#include "backend/helper/system.hpp"

namespace gpudap::backend::follower {

using helper::Word;

/// The result is 0 if there is no such symbol. The program's own copy of a variable comes before libc's.
Word find_in_libc(std::string_view name);

/// This holds the function that a wrapper stands for.
template <auto Wrapper>
inline Word wrapped = 0;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables): the loader sets it.

template <auto Wrapper, typename... Arguments>
auto call_wrapped(Arguments... arguments) {
    return helper::as_pointer<std::remove_pointer_t<decltype(Wrapper)>>(wrapped<Wrapper>)(arguments...);
}

template <auto Wrapper>
Word wrap(Word function) {
    if (function != helper::as_word(Wrapper)) wrapped<Wrapper> = function;
    return helper::as_word(Wrapper);
}

/// Each of these gives the address that the program is to call for `name`, which for most is `function` itself.
Word wrap_waiting(std::string_view name, Word function);
Word wrap_starting(std::string_view name, Word function);

}  // namespace gpudap::backend::follower
