// The warden is a process between the adapter and its child. It ends all that the child has started, such as workers in
// sessions of their own and the GPU driver's helper, which the adapter cannot do when it is killed.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

namespace gpudap::os {

/// The ward is the child that a warden looks after.
struct Ward {
    enum class Kind : std::uint8_t {
        none,
        /// What a program leaves behind when it exits with 0 is meant to live on.
        program,
        debugger,
    };

    Kind kind = Kind::none;
    /// The warden makes this its controlling terminal, so that the program cannot. The kernel would otherwise send
    /// SIGHUP to all that the program has left running, as soon as it exits.
    std::string terminal;
    /// Somebody types in that terminal, so the ward stays in the warden's session, where it can take the foreground.
    bool is_interactive = false;
    /// The warden sees to it that this process runs on, however the debugger and the adapter end.
    std::optional<pid_t> attached;
};

/// Call this just after a fork. This process becomes the warden, and the call returns in a new child, with the warden's
/// id. If `adapter` dies, the child gets `death_signal`, and unless that is SIGKILL, some time to act on it. The warden
/// ends as its child did.
pid_t fork_under_warden(pid_t adapter, const Ward& ward, int death_signal);

void ask_warden_to_spare_descendants(pid_t warden);
void ask_warden_to_end(pid_t warden);

}  // namespace gpudap::os
