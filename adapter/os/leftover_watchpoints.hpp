#pragma once

#include <sys/types.h>

namespace gpudap::os {

#ifdef __x86_64__
inline constexpr bool can_disable_watchpoints = true;
#else
inline constexpr bool can_disable_watchpoints = false;
#endif

/// A debugger that dies leaves its data breakpoints in each thread's registers, and the first to fire kills the
/// program. This traces each thread for a moment to turn them off, so the debugger must be gone.
void disable_leftover_watchpoints(pid_t process);

}  // namespace gpudap::os
