// Why a breakpoint has found no code.
#pragma once

#include <string>

#include "base/task.hpp"

namespace gpudap::dap {

class Session;

/// A sentence, if the program's file shows already that no kernel in this source can stop. Else empty.
std::string foresee_unbound(Session& session, const std::string& editors_path);

/// For when the program has ended: gives each breakpoint that never bound its reason. Throws Error.
Task<> explain_unbound_breakpoints(Session& session);

}  // namespace gpudap::dap
