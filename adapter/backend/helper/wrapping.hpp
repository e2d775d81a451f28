// These let a function stand in for one of libc's, and pass its calls on.
#pragma once

#include "backend/helper/system.hpp"

namespace gpudap::backend::helper {

/// This holds the function that a wrapper stands for.
template <auto Wrapper>
inline Word wrapped_by = 0;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables): the loader sets it.

template <auto Wrapper, typename... Arguments>
auto call_wrapped(Arguments... arguments) {
    return as_pointer<std::remove_pointer_t<decltype(Wrapper)>>(wrapped_by<Wrapper>)(arguments...);
}

template <auto Wrapper>
Word wrap(Word function) {
    if (function != as_word(Wrapper)) wrapped_by<Wrapper> = function;
    return as_word(Wrapper);
}

}  // namespace gpudap::backend::helper
