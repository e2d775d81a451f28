// The console tells debugger commands from expressions in what a user types, and runs the commands.
#pragma once

#include <optional>
#include <string>

#include "session/session.hpp"

namespace gpudap::session {

/// A command that moves the GPU focus starts from the focus, whichever frame the client shows.
bool moves_focus(Debuggee& debuggee, const std::string& text);

/// A write is announced only from here. A watch that wrote would be evaluated again because of it, without end.
Task<debugger::Variable> evaluate_in_console(Debuggee& debuggee, debugger::Context context, std::string text);

/// This runs a line and returns what it printed. There is no result if the line is an expression.
Task<std::optional<std::string>> run_console_line(Session& session, ProcessId process, debugger::Context context,
                                                  std::string text);

}  // namespace gpudap::session
