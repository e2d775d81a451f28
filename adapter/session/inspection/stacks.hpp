#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "session/debuggee.hpp"

namespace gpudap::session {

struct Frame {
    debugger::Context context;
    std::string name;
    /// Its file is spelled as the debugger has it.
    std::optional<mi::SourceLine> source;
    std::optional<std::uint64_t> address;
};

struct StackPage {
    std::vector<Frame> frames;
    /// This may fall short of the truth, but exceeds what has been read if there is more.
    std::size_t total = 0;
};

/// This reads a thread's stack as the user should see it, which at a fault is with the line at fault. A thread that is
/// gone or not resident has no frames.
Task<StackPage> read_stack(Debuggee& debuggee, ThreadKey key, std::size_t first, std::size_t count);

}  // namespace gpudap::session
