// Under a debugger, the driver has a thread that reports new and freed memory, and nothing waits for it. If the program
// halts first, the debugger cannot read a new buffer. If it exits first, that thread crashes on what exit has freed.
#pragma once

#include <link.h>

#include <string_view>

#include "backend/helper/system.hpp"

namespace gpudap::backend::helper {

bool has_reporting_thread(const link_map& library);
/// This gives what that library is to call in place of libc's function, which is mostly that function itself.
Word wrap_for_reporting_thread(std::string_view name, Word function);
/// This returns once the thread has nothing left to do, or at once if there is none.
void wait_for_reporting_thread();

}  // namespace gpudap::backend::helper
