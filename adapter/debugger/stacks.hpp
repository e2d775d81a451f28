#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "debugger/selection.hpp"
#include "link/channel.hpp"
#include "mi/frame.hpp"

namespace gpudap::debugger {

/// Host threads, and the stack of any thread, each read once per stop unless a write comes between.
class Stacks {
public:
    struct Stack {
        /// From the innermost.
        std::vector<mi::Frame> frames;
        bool complete = false;
    };

    Stacks(link::Channel& channel, Selection& selection) : channel_(channel), selection_(selection) {}

    /// The name of each host thread, as last known. A name is empty until `refresh_threads` has seen its thread.
    const std::map<mi::ThreadId, std::string>& host_threads() const { return host_threads_; }
    Task<> refresh_threads();
    /// Both say whether the list changed.
    bool on_thread_created(mi::ThreadId thread) { return !threads_hidden_ && host_threads_.try_emplace(thread).second; }
    bool on_thread_exited(mi::ThreadId thread) { return host_threads_.erase(thread) > 0; }
    /// From now on there are none, whatever the debugger says.
    void hide_host_threads();

    /// At least the innermost `depth` frames, if there are that many.
    Task<Stack> stack(AnyThread thread, std::size_t depth);
    /// How many frames there are, without listing them.
    Task<std::size_t> depth(AnyThread thread);

    void forget();

private:
    void forget_if_written();

    link::Channel& channel_;
    Selection& selection_;
    std::map<mi::ThreadId, std::string> host_threads_;
    bool threads_are_fresh_ = false;
    bool threads_hidden_ = false;
    std::map<std::string, Stack> stacks_;
    std::uint64_t writes_seen_ = 0;
};

}  // namespace gpudap::debugger
