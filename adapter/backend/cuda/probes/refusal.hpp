#pragma once

#include <fmt/format.h>

#include <utility>

#include "base/error.hpp"

namespace gpudap::backend::probes {

/// Whatever cannot be done exactly is refused, and is then left to the search on the host. The reason is a clause that
/// can follow "because".
template <typename... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> reason, Arguments&&... arguments) {
    throw Error(ErrorId::unsupported, fmt::format(reason, std::forward<Arguments>(arguments)...));
}

[[noreturn]] inline void refuse_optimised_code() {
    refuse("it was built without -G, or with -dopt");
}

}  // namespace gpudap::backend::probes
