#include "debugger/run/step_completion.hpp"

#include <fmt/format.h>

#include <string>
#include <utility>

#include "base/error.hpp"

namespace gpudap::debugger {
namespace {

/// A thread that waits for others may never arrive.
constexpr int most_times_overtaken = 32;

Stop with_note(Stop stop, const std::string& note) {
    stop.explain(note);
    return stop;
}

bool is_on_gpu(const AnyThread& thread) {
    return std::holds_alternative<GpuThread>(thread);
}

std::string describe_thread(const AnyThread& thread) {
    return is_on_gpu(thread) ? describe_position(std::get<GpuThread>(thread)) : to_string(thread);
}

Stop end_of(const Motion& step) {
    Stop done{.reason = step.ends_as_breakpoint ? StopReason::breakpoint : StopReason::step,
              .thread = step.asked.from.thread};
    done.hides_inlined_toolkit = step.passes_toolkit;
    return with_note(std::move(done), step.notes);
}

}  // namespace

Task<StepPosition> StepCompletion::position_of(AnyThread thread, bool hides_inlined_toolkit) {
    const Stacks::Stack stack = co_await stacks_.stack(thread, 1);
    StepPosition position{.is_in_detour = stack.is_in_detour};
    if (hides_inlined_toolkit) position.hidden_frames = backend_.toolchain().count_inlined_toolkit_frames(stack.frames);
    position.depth = co_await stacks_.depth(thread);
    position.depth -= position.hidden_frames;
    if (!stack.frames.empty()) {
        position.line = stack.frames[position.hidden_frames].source;
        position.address = stack.frames.front().address;
    }
    co_return position;
}

Task<Resume> StepCompletion::begin(Motion& step) {
    const AnyThread thread = step.asked.from.thread;
    StepPosition origin;
    try {
        origin = co_await position_of(thread, step.hid_inlined_toolkit && !step.is_by_instruction());
    } catch (const Error& error) {
        // A host thread whose stack is wrecked can still be stepped.
        if (is_on_gpu(thread) || error.id() != ErrorId::debugger_refused) throw;
        co_return step.asked;
    }
    if (step.asked.kind == MotionKind::step_out && origin.depth == 1 && is_on_gpu(thread))
        throw Error(ErrorId::wrong_state, "A kernel has no caller on the GPU to step out to. Continue instead.");
    step.origin = origin;
    // Whoever steps from inside a header wants to see it.
    step.passes_toolkit = !steps_into_toolkit_ && !step.is_by_instruction() && !toolkit_.is_toolkit(origin.line);
    // The debugger steps the innermost frame, and so ends its step too soon if that is a hidden one.
    step.was_taken_up_again = origin.hidden_frames > 0;
    Resume first = step.asked;
    if (first.kind == MotionKind::step_out) first.from.frame = static_cast<int>(origin.hidden_frames);
    co_return co_await made_safe(step, first, origin);
}

Task<bool> StepCompletion::may_be_unfinished(const Motion& step, const Stop& stop) {
    if (!step.origin || (stop.reason != StopReason::step && stop.reason != StopReason::breakpoint)) co_return false;
    if (stop.thread != step.asked.from.thread) co_return is_on_gpu(step.asked.from.thread) && is_on_gpu(stop.thread);
    if (stop.reason != StopReason::step) co_return false;
    if (step.was_taken_up_again) co_return true;
    co_return co_await toolkit_.is_needed(step);
}

// The debugger does not stop in a function that has no lines. And had it meant to stop in this one, it would have done
// so before that made calls of its own for us to interrupt.
Task<bool> StepCompletion::is_in_call_that_step_skips(AnyThread thread, std::size_t calls_deep, bool is_hidden) {
    if (is_on_gpu(thread)) co_return false;
    if (is_hidden && calls_deep > 1) co_return true;
    const Stacks::Stack stack = co_await stacks_.stack(thread, calls_deep);
    co_return calls_deep <= stack.frames.size() && !stack.frames[calls_deep - 1].source;
}

Task<std::optional<Resume>> StepCompletion::rest_of_plain_step(const Motion& step, StepPosition now, bool is_hidden) {
    const MotionKind kind = step.asked.kind;
    const AnyThread thread = step.asked.from.thread;
    const StepPosition origin = step.origin.value_or(StepPosition{});
    if (now.depth < origin.depth || step.has_left_origin) co_return std::nullopt;
    const std::size_t calls_deep = now.depth - origin.depth;

    Resume rest{MotionKind::step_out, {thread, static_cast<int>(now.hidden_frames + calls_deep)}};
    if (kind == MotionKind::step_out) co_return rest;
    if (calls_deep == 0) {
        if (step.is_by_instruction() ? now.address != origin.address : now.line != origin.line) co_return std::nullopt;
        co_return Resume{kind, {thread}};
    }
    bool leaves_call = kind == MotionKind::step_over || kind == MotionKind::instruction_over;
    if (kind == MotionKind::step_into)
        leaves_call = co_await is_in_call_that_step_skips(thread, now.hidden_frames + calls_deep, is_hidden);
    if (!leaves_call) co_return std::nullopt;
    --rest.from.frame;
    co_return rest;
}

Task<std::optional<Resume>> StepCompletion::what_remains(Motion& step, bool is_hidden) {
    const StepPosition now = co_await position_of(step.asked.from.thread, step.passes_toolkit);
    std::optional<Resume> rest = Resume{step.asked.kind, {step.asked.from.thread}};
    if (!now.is_in_detour) rest = co_await rest_of_plain_step(step, now, is_hidden);
    if (!rest) rest = co_await toolkit_.next_resume(step, now);
    if (!rest) co_return std::nullopt;
    step.was_taken_up_again = true;
    co_return co_await made_safe(step, *rest, now);
}

// The debugger would take the detour of an entry hold for another line or another function, and so it is passed by
// instruction.
Task<Resume> StepCompletion::made_safe(Motion& step, Resume resume, StepPosition from) {
    EntryHolds::Section section;
    if (is_on_gpu(resume.from.thread)) section = co_await holds_.section_at(from.address.value_or(0));
    if (!section.hold || section.hold->detour_size == 0 || from.address != section.hold->entry)
        co_return co_await without_unsafe_finish(step, resume);
    step.was_taken_up_again = true;
    co_return Resume{MotionKind::instruction_into, {resume.from.thread}};
}

// A GPU thread runs on to its end if it is told to finish an inlined frame, or any frame beyond one. So the real calls
// inside the inlined function are finished, and the rest of it is stepped through. The same can happen from a function
// that has no lines, which the debugger steps through by itself.
Task<Resume> StepCompletion::without_unsafe_finish(Motion& step, Resume resume) {
    const AnyThread thread = resume.from.thread;
    if (resume.kind != MotionKind::step_out || !is_on_gpu(thread)) co_return resume;
    const auto outermost = static_cast<std::size_t>(resume.from.frame);
    const Stacks::Stack stack = co_await stacks_.stack(thread, outermost + 2);
    const bool lacks_lines = step.origin && step.origin->line && !stack.frames.empty() && !stack.frames[0].source;
    std::size_t real_frames = 0;
    while (!lacks_lines && real_frames <= outermost && !backend::is_inlined(stack.frames, real_frames)) ++real_frames;
    if (real_frames > outermost) co_return resume;
    step.was_taken_up_again = true;
    if (real_frames > 0) co_return Resume{MotionKind::step_out, {thread, static_cast<int>(real_frames) - 1}};
    const bool enters_calls = step.asked.kind == MotionKind::step_into;
    co_return Resume{enters_calls ? MotionKind::step_into : MotionKind::step_over, {thread}};
}

Task<bool> StepCompletion::is_entry_in_toolkit(Stop stop) {
    const bool is_entry = stop.reason == StopReason::breakpoint && !stop.breakpoint && is_on_gpu(stop.thread);
    if (!is_entry || steps_into_toolkit_ || !toolkit_.is_toolkit(stop.line)) co_return false;
    const StepPosition entry = co_await position_of(stop.thread, false);
    co_return co_await toolkit_.is_in_users_function(entry.address);
}

Task<Verdict> StepCompletion::enter_kernel(Motion& step, Stop entry) {
    step = {.asked = {MotionKind::step_into, {entry.thread}},
            .origin = StepPosition{.depth = 1},
            .ends_as_breakpoint = entry.reason == StopReason::breakpoint,
            .notes = step.notes};
    step.passes_toolkit = !steps_into_toolkit_;
    const std::optional<Resume> remaining = co_await what_remains(step, false);
    if (remaining) co_return *remaining;
    co_return end_of(step);
}

// When the last warp of a kernel exits, the debugger ends its step wherever the host is, which is deep in the driver.
Task<Verdict> StepCompletion::leave_kernel(Motion& step, Stop stop) {
    step.notes += "The kernel has ended, so the step goes on in the host's code. ";
    const std::optional<Resume> outwards = co_await toolkit_.return_to_users_frame(stop.thread);
    if (!outwards) co_return with_note(stop, step.notes);
    const std::size_t depth = co_await stacks_.depth(stop.thread);
    step = {.asked = {MotionKind::step_out, {stop.thread}},
            .origin = StepPosition{.depth = depth - static_cast<std::size_t>(outwards->from.frame)},
            .notes = step.notes};
    co_return *outwards;
}

void StepCompletion::note_passed_hit(Motion& step, const Stop& stop) const {
    const Binding* const binding = stop.breakpoint ? bindings_.find(*stop.breakpoint) : nullptr;
    if (binding == nullptr || binding->spec.condition.empty()) return;
    step.notes += fmt::format("During this step, {} met the breakpoint condition '{}'. ", describe_thread(stop.thread),
                              binding->spec.condition);
}

Task<Verdict> StepCompletion::judge(Motion& step, Halt halt, bool passed) {
    const Stop& stop = halt.stop;
    const AnyThread thread = step.asked.from.thread;
    const std::string who = describe_thread(thread);
    const bool is_host_step = stop.reason == StopReason::step && std::holds_alternative<mi::ThreadId>(stop.thread);
    if (is_on_gpu(thread) && is_host_step && backend_.stops().steps_to_host_after_kernel())
        co_return co_await leave_kernel(step, stop);
    if (!passed) {
        const bool is_unsure = co_await may_be_unfinished(step, stop);
        if (!is_unsure) co_return with_note(stop, step.notes);
    }
    if (!step.origin)
        co_return with_note(stop, fmt::format("The step of {} is unfinished, as its stack cannot be read.", who));

    std::optional<Resume> remaining;
    try {
        remaining = co_await what_remains(step, halt.is_hidden);
    } catch (const Error& error) {
        if (error.id() != (is_on_gpu(thread) ? ErrorId::not_resident : ErrorId::debugger_refused)) throw;
        co_return with_note(
            stop, fmt::format("{}The thread you stepped, {}, has exited. This is another one.", step.notes, who));
    }

    const bool overtaken = stop.thread != thread && !passed;
    if (remaining && overtaken && step.times_overtaken++ == most_times_overtaken)
        co_return with_note(stop, fmt::format("{}Other threads keep stopping first, so the step of {} is unfinished.",
                                              step.notes, who));
    if (overtaken) note_passed_hit(step, stop);
    if (remaining) co_return *remaining;
    Stop done = end_of(step);
    if (stop.thread == thread && step.asked.kind == MotionKind::step_out) done.return_variable = stop.return_variable;
    co_return done;
}

}  // namespace gpudap::debugger
