#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "debugger/code/entry_holds.hpp"
#include "debugger/selection.hpp"
#include "mi/frame.hpp"

namespace gpudap::debugger {

/// Each thread's stack is read once per halt, unless a write comes between.
class Stacks {
public:
    struct Stack {
        /// The innermost frame comes first.
        std::vector<mi::Frame> frames;
        bool complete = false;
        /// The thread is shown at its kernel's entry, but is in the detour of an entry hold.
        bool is_in_detour = false;
    };

    Stacks(Selection& selection, EntryHolds& holds) : selection_(selection), holds_(holds) {}

    /// The result has at least the innermost `depth` frames, if there are that many.
    Task<Stack> stack(AnyThread thread, std::size_t depth);
    /// This counts the frames without listing them.
    Task<std::size_t> depth(AnyThread thread);
    Task<std::vector<mi::Frame>> all_frames(AnyThread thread);

    void forget();

private:
    void forget_if_written();

    Selection& selection_;
    EntryHolds& holds_;
    std::map<std::string, Stack> stacks_;
    std::uint64_t writes_seen_ = 0;
};

}  // namespace gpudap::debugger
