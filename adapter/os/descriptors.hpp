#pragma once

#include <optional>

namespace gpudap::os {

/// A forked helper calls this first, since the client and the debugger wait for the adapter's pipes to close.
void close_all_descriptors(std::optional<int> except = std::nullopt);

}  // namespace gpudap::os
