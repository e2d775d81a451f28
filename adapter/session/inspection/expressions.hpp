// These functions evaluate the expressions that users type, and assign to them.
#pragma once

#include <string>

#include "session/debuggee.hpp"

namespace gpudap::session {

/// Where `context` forbids calls, as it does for a hover, an expression that assigns or calls is refused.
/// The text may end in `,N` for so many elements, and in `,x`, `,d`, `,o` or `,b` for a radix.
Task<debugger::Variable> evaluate(Debuggee& debuggee, debugger::Context context, std::string text);

/// The result is what the place holds afterwards, which need not be what it was given.
Task<debugger::Variable> assign(Debuggee& debuggee, debugger::Context context, std::string place, std::string value);

/// This throws Error for a core dump.
void require_changeable(Debuggee& debuggee);

}  // namespace gpudap::session
