#pragma once

#include <initializer_list>

namespace gpudap::os {

/// A forked helper calls this first, since the client and the debugger wait for the adapter's pipes to close.
void close_all_descriptors(std::initializer_list<int> except = {});

}  // namespace gpudap::os
