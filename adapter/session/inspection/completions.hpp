#pragma once

#include <set>
#include <string>

#include "session/debuggee.hpp"

namespace gpudap::session {

struct Completions {
    std::set<std::string> words;
    /// Each word would replace so many bytes at the end of the text.
    std::size_t replaced_size = 0;
};

/// This completes the last word of a console line, whether in an expression, a debugger command or a `gpu` command.
Task<Completions> complete(Debuggee& debuggee, debugger::Context context, std::string typed);

}  // namespace gpudap::session
