#pragma once

#include <vector>

#include "session/inspection/stacks.hpp"

namespace gpudap::session {

/// The result is true if the innermost frames of a host thread, or the libraries of its process, are Python's.
bool may_run_python(const debugger::Debugger& debugger, const std::vector<mi::Frame>& innermost);

/// `native` is the thread's stack from its innermost frame. Each run of Python's frames goes before the call of the
/// interpreter's loop that runs it.
Task<std::vector<Frame>> with_python_frames(Debuggee& debuggee, mi::ThreadId thread, std::vector<Frame> native);

}  // namespace gpudap::session
