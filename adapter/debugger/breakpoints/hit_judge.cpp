#include "debugger/breakpoints/hit_judge.hpp"

#include <fmt/format.h>

#include "backend/interfaces/toolchain.hpp"
#include "base/error.hpp"
#include "debugger/values/maths_calls.hpp"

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
        "With the debugger's own conditions, all GPU threads that reach a line together make one hit. A hit count "
        "counts it once, and a logpoint prints for one of those threads.\n");
}

Task<bool> HitJudge::meets_condition(Binding& binding, Stop& stop) {
    if (!binding.condition.withheld) co_return true;
    const Context context{stop.thread};
    // Only a frame can tell whether the program has a function of its own with a maths function's name.
    const Computable computable = co_await make_computable(selection_, context, binding.condition.text);
    const link::Reply reply = co_await selection_.read(context, mi::commands::evaluate(as_boolean(computable.text)));
    if (context.on_host()) binding.condition.spelled_out = computable.text;
    // On the host, the debugger is the quicker.
    const std::vector<std::uint64_t> on_gpu = co_await symbols_.on_gpu(binding.addresses);
    if (on_gpu.empty()) bindings_.withhold_condition(binding, false);
    const TestResult result = read_test(binding.condition.text, reply);
    stop.explain(result.failure);
    co_return result.is_met;
}

Task<bool> HitJudge::is_astray(Binding& binding, AnyThread thread) {
    if (!bindings_.may_stop_astray(binding)) co_return false;
    const int asked = std::get<mi::SourceLine>(binding.spec.place).line;
    const Stacks::Stack stack = co_await stacks_.stack(thread, 1);
    const mi::Frame frame = stack.frames.empty() ? mi::Frame() : stack.frames.front();
    const int line = frame.source ? frame.source->line : asked;
    // The compiler gives the host's stub for a kernel the kernel's lines.
    if (backend::names_launch_stub(frame.function)) co_return true;
    if (line == asked) co_return false;
    std::optional<int> start;
    if (std::holds_alternative<mi::ThreadId>(thread))
        start = co_await symbols_.first_line_of(frame.address.value_or(0));
    if (start > asked) co_return true;
    bindings_.confirm_slide(binding, line);
    co_return false;
}

Task<bool> HitJudge::passes(Stop& stop) {
    const std::optional<mi::BreakpointNumber> named = stop.breakpoint;
    if (stop.reason != StopReason::breakpoint || !named) co_return false;
    const std::vector<SharedBinding> hit = bindings_.take_hits(*named);
    const Context context{stop.thread};
    bool wanted = hit.empty() && !bindings_.was_removed(*named);
    for (const SharedBinding& binding : hit) {
        if (context.gpu_thread() != nullptr && bindings_.is_searched(*binding)) continue;
        const bool astray = co_await is_astray(*binding, stop.thread);
        if (astray) continue;
        const bool met = co_await meets_condition(*binding, stop);
        if (!met) continue;
        if (binding->spec.is_quiet() && context.gpu_thread() != nullptr) explain_gpu_hits();
        if (!binding->spec.hits.admits(++binding->hits)) continue;
        if (!binding->spec.log_message.empty()) {
            print_(co_await fill_in(binding->spec.log_message, context));
        } else if (!std::exchange(wanted, true) || binding->number == named) {
            stop.breakpoint = binding->number;
        }
    }
    co_return !wanted;
}

}  // namespace gpudap::debugger
