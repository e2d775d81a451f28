#include "debugger/breakpoints/hit_judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "backend/interfaces/toolchain.hpp"
#include "base/error.hpp"
#include "debugger/breakpoints/host_form.hpp"
#include "debugger/values/containers/container_access.hpp"
#include "debugger/values/suffix.hpp"

namespace gpudap::debugger {
namespace {

constexpr std::size_t most_frames_searched_for_scope = 256;

/// Such an error would come again at every hit, whatever the values.
bool is_about_the_text(std::string_view error) {
    return (error.starts_with("No symbol ") && !is_about_missing_call(error)) || error.starts_with("A syntax error");
}

}  // namespace

Task<std::string> HitJudge::fill_in(std::vector<LogPiece> message, Context context) {
    std::string line;
    if (const GpuThread* const thread = context.gpu_thread())
        line = fmt::format("[block {} thread {}] ", mi::to_string(thread->block), mi::to_string(thread->thread));
    for (const LogPiece& piece : message) {
        try {
            Variable shown{.value = piece.text};
            // A call could run into a breakpoint, in the middle of deciding about this one.
            if (piece.is_expression)
                shown = co_await evaluate_with_suffix(values_, context.without_calls(), piece.text);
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

Task<> HitJudge::study(SharedBinding binding, AnyThread selected) {
    if (!bindings_.needs_host_form(*binding) || binding->status.state != BreakpointStatus::State::bound) co_return;
    if (std::holds_alternative<WatchedGpuData>(binding->spec.place)) co_return;
    if (!binding->spec.is_on_code()) {
        const Stacks::Stack stack = co_await stacks_.stack(selected, 1);
        if (!stack.frames.empty()) binding->scope = stack.frames.front().function;
    } else if (!binding->condition.withheld) {
        const std::size_t places = binding->most_addresses;
        const std::vector<std::uint64_t> on_gpu = co_await symbols_.on_gpu(binding->addresses);
        // The program may be running, and a kernel may have loaded meanwhile.
        binding->is_only_on_host = on_gpu.empty() && binding->most_addresses == places;
        bindings_.assign_condition(*binding);
    }
}

Task<Context> HitJudge::frame_for_condition(const Binding& binding, AnyThread thread) {
    Context context{.thread = thread, .forbids_calls = std::holds_alternative<GpuThread>(thread)};
    if (binding.scope.empty()) co_return context;
    const Stacks::Stack stack = co_await stacks_.stack(thread, most_frames_searched_for_scope);
    const auto found = std::ranges::find(stack.frames, binding.scope, &mi::Frame::function);
    if (found != stack.frames.end()) context.frame = static_cast<int>(found - stack.frames.begin());
    co_return context;
}

Task<std::string> HitJudge::text_to_test(Binding& binding, Context context) {
    const std::string text = binding.condition.text;
    if (context.on_host() && binding.spec.is_on_code()) {
        const std::vector<std::uint64_t> on_gpu = co_await symbols_.on_gpu(binding.addresses);
        binding.is_only_on_host = on_gpu.empty();
    }
    // On the host, the debugger is the quicker.
    if (binding.is_only_on_host && !bindings_.needs_host_form(binding)) bindings_.give_back_condition(binding);
    if (binding.is_only_on_host && binding.condition.withheld) {
        const Stacks::Stack stack = co_await stacks_.stack(context.thread, 1);
        const std::uint64_t address = stack.frames.empty() ? 0 : stack.frames.front().address.value_or(0);
        const auto known = binding.condition.host_forms.find(address);
        if (known != binding.condition.host_forms.end()) co_return known->second.adapters_text;
        HostForm form = co_await find_host_form(selection_, values_.device_memory(), context, text);
        bindings_.use_host_form(binding, address, std::move(form));
    }
    co_return co_await reach_into_containers(selection_, context, text);
}

// A halt inside a call would come in the middle of deciding about this one. No other thread runs, so no hit is lost.
Task<Variable> HitJudge::evaluate_past_breakpoints(Context context, std::string text) {
    if (!context.on_host() || !makes_call(text)) co_return co_await values_.evaluate(context, std::move(text));
    std::vector<SharedBinding> armed = bindings_.all();
    std::erase_if(armed, [](const SharedBinding& each) { return each->suspended || each->addresses.empty(); });
    const auto suspend_all = [this, &armed](bool suspended) {
        for (const SharedBinding& each : armed) bindings_.suspend(*each, suspended);
    };
    context.calls_run_alone = true;
    suspend_all(true);
    try {
        Variable value = co_await values_.evaluate(context, std::move(text));
        suspend_all(false);
        co_return value;
    } catch (const Error&) {
        suspend_all(false);
        throw;
    }
}

Task<bool> HitJudge::meets_condition(Binding& binding, Stop& stop) {
    if (!binding.condition.withheld) co_return true;
    const std::string condition = binding.condition.text;
    TestResult result;
    try {
        const Context context = co_await frame_for_condition(binding, stop.thread);
        const std::string text = co_await text_to_test(binding, context);
        if (text.empty()) co_return true;
        const Variable value = co_await evaluate_past_breakpoints(context, as_boolean(text));
        result = read_test(condition, value.value);
    } catch (const Error& error) {
        if (error.is_of_link() || error.id() == ErrorId::not_recorded) throw;
        if (binding.is_only_on_host && !binding.condition.was_reported && is_about_the_text(error.what())) {
            bindings_.reject_condition(binding, error.what());
            co_return false;
        }
        result = failed_test(condition, error.what());
    }
    stop.explain(result.failure);
    co_return result.is_met;
}

Task<bool> HitJudge::is_astray(Binding& binding, AnyThread thread) {
    if (!bindings_.may_stop_astray(binding)) co_return false;
    const int asked = std::get<mi::SourceLine>(binding.spec.place).line;
    const auto is_in_doubt = [asked](const mi::BreakpointLocation& location) {
        return location.state != mi::BreakpointLocation::State::disabled &&
               (backend::has_slid(location, asked) || backend::names_launch_stub(location.function));
    };
    if (std::ranges::none_of(binding.locations, is_in_doubt)) co_return false;
    const Stacks::Stack stack = co_await stacks_.stack(thread, 1);
    const mi::Frame frame = stack.frames.empty() ? mi::Frame() : stack.frames.front();
    const int line = frame.source ? frame.source->line : asked;
    // The compiler gives the host's stub for a kernel the kernel's lines.
    if (backend::names_launch_stub(frame.function)) co_return true;
    if (line == asked) co_return false;
    std::optional<mi::SourceLine> start;
    if (std::holds_alternative<mi::ThreadId>(thread))
        start = co_await symbols_.first_line_of(frame.address.value_or(0));
    if (start && start->line > asked) co_return true;
    bindings_.confirm_slide(binding, line);
    co_return false;
}

bool HitJudge::hand_over_gpu_hit(Binding& binding) {
    if (bindings_.is_searched(binding)) return true;
    if (!std::exchange(binding.is_kept_for_host, false)) return false;
    binding.owes_waiting_threads = true;
    bindings_.assign_condition(binding);
    return true;
}

Task<bool> HitJudge::passes(Stop& stop) {
    const std::optional<mi::BreakpointNumber> named = stop.breakpoint;
    if (stop.reason != StopReason::breakpoint || !named) co_return false;
    const std::vector<SharedBinding> hit = bindings_.take_hits(*named);
    const Context context{stop.thread};
    bool wanted = hit.empty() && !bindings_.was_removed(*named);
    for (const SharedBinding& binding : hit) {
        if (context.gpu_thread() != nullptr && hand_over_gpu_hit(*binding)) continue;
        // The program may reach the linker's stub before the breakpoint is disabled there.
        if (stop.function.ends_with("@plt") && std::holds_alternative<FunctionName>(binding->spec.place)) continue;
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
