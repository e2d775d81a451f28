// With an auditor, glibc fixes the room for static thread-local data before it has seen the program's libraries. One
// that needs much of it, such as jemalloc or ThreadSanitizer, would then fail to load. So the follower starts such a
// process again with more room, before any of its own code has run.
#pragma once

#include <link.h>

namespace gpudap::backend::follower {

void note_start(int argument_count, char** arguments, char** environment);
/// This must see each library that is loaded at the start, and no later one. It may not return.
void make_room_for_tls(const link_map& library, const link_map& program);

}  // namespace gpudap::backend::follower
