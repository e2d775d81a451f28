#pragma once

#include <map>
#include <string>
#include <vector>

#include "debugger/selection.hpp"
#include "mi/frame.hpp"

namespace gpudap::debugger {

/// So much of a native stack is read, to find the places of Python's frames in it.
inline constexpr std::size_t native_frames_around_python = 256;

struct PythonFrame {
    std::string function;
    mi::SourceLine source;
    /// It is the outermost of the frames that one call of the interpreter's loop runs.
    bool was_called_from_c = false;

    /// The frame is not the standard library's, nor an installed package's.
    bool is_users() const;
};

/// This reads CPython's frames from its memory, through the debugger, and so needs no debug information and no leave of
/// its own to look into the process. Each stack is read once per halt.
class PythonStacks {
public:
    explicit PythonStacks(Selection& selection) : selection_(selection) {}

    struct Stack {
        /// The innermost frame comes first.
        std::vector<PythonFrame> frames;
        /// This is set if the thread runs a Python whose frames cannot be read.
        std::string trouble;
    };
    /// A thread that runs no Python has no frames.
    Task<Stack> stack(mi::ThreadId thread);
    void forget() { stacks_.clear(); }

private:
    Selection& selection_;
    std::map<mi::ThreadId, Stack> stacks_;
};

/// The function is one of the interpreter's own, in C.
bool is_interpreters_function(std::string_view name);

}  // namespace gpudap::debugger
