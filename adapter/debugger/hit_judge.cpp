#include "debugger/hit_judge.hpp"

#include <fmt/format.h>

#include "link/error.hpp"

namespace gpudap::debugger {

Task<std::string> HitJudge::fill_in(std::vector<LogPiece> message, Context context) {
    std::string line;
    if (const GpuThread* const thread = context.gpu_thread())
        line = fmt::format("[block {} thread {}] ", mi::to_string(thread->block), mi::to_string(thread->thread));
    for (const LogPiece& piece : message) {
        try {
            Variable shown{.value = piece.text};
            // A call could run into a breakpoint, in the middle of deciding about this one.
            if (piece.is_expression) shown = co_await values_.evaluate(context.without_calls(), piece.text);
            line += shown.value;
        } catch (const Error& error) {
            line += fmt::format("<{}>", error.what());
        }
    }
    co_return line + "\n";
}

void HitJudge::explain_gpu_hits() {
    if (std::exchange(gpu_hits_explained_, true)) return;
    print_(
        "In a kernel, all threads that reach a line together make one hit. A hit count counts it once, and a "
        "logpoint prints for one of those threads: add a condition to choose it.\n");
}

Task<bool> HitJudge::passes(Stop& stop) {
    const std::optional<mi::BreakpointNumber> named = stop.breakpoint;
    if (stop.reason != StopReason::breakpoint || !named) co_return false;
    const Breakpoints::Entries hit = breakpoints_.take_hits(*named);
    const Context context{stop.thread};
    bool wanted = hit.empty();
    for (const std::shared_ptr<Breakpoints::Entry>& entry : hit) {
        if (entry->spec.is_quiet() && context.gpu_thread() != nullptr) explain_gpu_hits();
        if (!entry->spec.hits.admits(++entry->hits)) continue;
        if (!entry->spec.log_message.empty()) {
            print_(co_await fill_in(entry->spec.log_message, context));
        } else if (!std::exchange(wanted, true) || entry->number == named) {
            stop.breakpoint = entry->number;
        }
    }
    co_return !wanted;
}

}  // namespace gpudap::debugger
