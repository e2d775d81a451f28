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
    /// `name` is shortened as far as the stack's functions stay distinct.
    std::string whole_name;
    /// The frame is the toolkit's, and lies above the user's line that an editor should open.
    bool is_above_users_line = false;
    /// Its context is then that of the interpreter's frame, whose variables are not its own.
    bool is_python = false;
    bool is_users_python = false;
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
