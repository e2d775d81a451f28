#include "session/inspection/python_frames.hpp"

#include <algorithm>
#include <variant>

namespace gpudap::session {
namespace {

bool is_interpreters_loop(const Frame& frame) {
    return frame.whole_name.starts_with("_PyEval_EvalFrameDefault");
}

bool is_interpreters(const Frame& frame) {
    return debugger::is_interpreters_function(frame.whole_name);
}

Frame present(const debugger::PythonFrame& frame, const debugger::Context& context) {
    // Python names code that has no file in angle brackets.
    const bool has_file = !frame.source.file.starts_with('<');
    return {.context = context,
            .name = has_file ? frame.function : frame.function + " in " + frame.source.file,
            .source = has_file ? std::optional(frame.source) : std::nullopt,
            .whole_name = frame.function,
            .is_python = true,
            .is_users_python = frame.is_users()};
}

}  // namespace

bool may_run_python(const debugger::Debugger& debugger, const std::vector<mi::Frame>& innermost) {
    return debugger.processes().has_python() || std::ranges::any_of(innermost, [](const mi::Frame& frame) {
               return frame.function.starts_with("_PyEval_") || frame.function.starts_with("PyEval_");
           });
}

Task<std::vector<Frame>> with_python_frames(Debuggee& debuggee, mi::ThreadId thread, std::vector<Frame> native) {
    debugger::PythonStacks::Stack python = co_await debuggee.debugger().python().stack(thread);
    if (native.empty()) co_return native;
    // A build that has inlined its loop, or has lost its name, gets all of Python's frames in one place.
    const bool has_loops = std::ranges::any_of(native, is_interpreters_loop);
    const auto last_loop = has_loops
                               ? std::ranges::find_if(native.rbegin(), native.rend(), is_interpreters_loop).base() - 1
                               : std::min(std::ranges::find_if(native, is_interpreters), native.end() - 1);
    if (!python.trouble.empty() && is_interpreters(*last_loop)) last_loop->name += " (" + python.trouble + ")";
    const debugger::Debugger& debugger = debuggee.debugger();
    bool has_run_on =
        std::holds_alternative<GpuFocus>(debuggee.last_stop().thread) && !debugger.target().gpu_options.launches_block;

    std::vector<Frame> all;
    auto next = python.frames.begin();
    for (auto frame = native.begin(); frame != native.end(); ++frame) {
        bool takes_more = frame == last_loop || is_interpreters_loop(*frame);
        for (; takes_more && next != python.frames.end(); ++next) {
            all.push_back(present(*next, frame->context));
            if (next->is_users() && std::exchange(has_run_on, false))
                all.back().name += " (the host may have run on since the launch)";
            takes_more = frame == last_loop || !next->was_called_from_c;
        }
        all.push_back(*frame);
    }
    co_return all;
}

}  // namespace gpudap::session
