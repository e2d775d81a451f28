#include "gpu/stops/step_keeper.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/error.hpp"
#include "gpu/threads/thread_facts.hpp"

namespace gpudap::gpu {
namespace {

using debugger::Motion;
using debugger::Resume;
using debugger::Stop;
using debugger::StopReason;

/// A thread that waits for others may never arrive.
constexpr int most_retries = 32;

Stop with_note(Stop stop, const std::string& note) {
    stop.explain(note);
    return stop;
}

bool is_on_gpu(const debugger::AnyThread& thread) {
    return std::holds_alternative<backend::GpuThread>(thread);
}

std::string describe_thread(const debugger::AnyThread& thread) {
    return is_on_gpu(thread) ? describe_position(std::get<backend::GpuThread>(thread)) : debugger::to_string(thread);
}

}  // namespace

Task<StepKeeper::Position> StepKeeper::position_of(debugger::AnyThread thread) {
    const debugger::Stacks::Stack stack = co_await debugger_.stacks().stack(thread, 1);
    Position position;
    position.depth = co_await debugger_.stacks().depth(thread);
    if (!stack.frames.empty()) {
        position.line = stack.frames.front().source;
        position.address = stack.frames.front().address;
    }
    co_return position;
}

Task<std::optional<Stop>> StepKeeper::before_resume(Resume request) {
    step_.reset();
    proceeding_ = request.motion == Motion::proceed;
    const debugger::AnyThread thread = request.from.thread;
    const bool may_be_passed = debugger_.breakpoints().any_quiet() ||
                               debugger_.backend().stops().hit_reporting() == backend::HitReporting::each_warp;
    if (!proceeding_ && (is_on_gpu(thread) || may_be_passed)) {
        Position origin = co_await position_of(thread);
        if (request.motion == Motion::step_out && origin.depth == 1 && is_on_gpu(thread)) {
            throw Error(ErrorId::wrong_state, "A kernel has no caller on the GPU to step out to. Continue instead.");
        }
        step_ = Step{request.motion, thread, std::move(origin)};
    }
    co_return std::nullopt;
}

std::optional<Resume> StepKeeper::what_remains(const Step& step, const Position& now) {
    const int calls_deep = static_cast<int>(now.depth) - static_cast<int>(step.origin.depth);
    if (calls_deep < 0) return std::nullopt;
    if (step.motion == Motion::step_out) return Resume{Motion::step_out, {step.thread, calls_deep}};
    const bool by_line = step.motion == Motion::step_over || step.motion == Motion::step_into;
    const bool unmoved = by_line ? now.line == step.origin.line : now.address == step.origin.address;
    if (calls_deep == 0 && unmoved) return Resume{step.motion, {step.thread}};
    if (calls_deep > 0 && (step.motion == Motion::step_over || step.motion == Motion::instruction_over))
        return Resume{Motion::step_out, {step.thread, calls_deep - 1}};
    return std::nullopt;
}

void StepKeeper::note_passed_hit(Step& step, const Stop& stop) const {
    const auto* const entry = stop.breakpoint ? debugger_.breakpoints().find(*stop.breakpoint) : nullptr;
    if (entry == nullptr || entry->spec.condition.empty()) return;
    step.passed_hits += fmt::format("During this step, {} met the breakpoint condition '{}'. ",
                                    describe_thread(stop.thread), entry->spec.condition);
}

bool StepKeeper::is_cut_short(const Step& step, const Stop& stop, bool passed) {
    if (passed) return true;
    if (stop.reason != StopReason::step && stop.reason != StopReason::breakpoint) return false;
    if (stop.thread == step.thread) return stop.reason == StopReason::step && step.taken_up_again;
    return is_on_gpu(step.thread) && is_on_gpu(stop.thread);
}

Task<StepKeeper::Verdict> StepKeeper::on_stop(Stop stop) {
    bool passed = false;
    if (judge_) {
        passed = co_await judge_(stop);
    } else {
        passed = co_await debugger_.hits().passes(stop);
    }
    std::optional<Step> step = std::exchange(step_, std::nullopt);
    if (stop.ends_unknown_motion && passed)
        stop.explain(
            "This breakpoint would have let the thread pass, but a command from the console cannot be taken up again.");
    if (stop.ends_unknown_motion) co_return stop;
    if (step) {
        if (is_cut_short(*step, stop, passed)) co_return co_await take_up(std::move(*step), std::move(stop), passed);
        co_return with_note(std::move(stop), step->passed_hits);
    }
    if (!passed || !proceeding_) co_return stop;
    const Resume onwards{Motion::proceed, {stop.thread}};
    co_return onwards;
}

Task<StepKeeper::Verdict> StepKeeper::take_up(Step step, Stop stop, bool passed) {
    const std::string who = describe_thread(step.thread);
    Position now;
    try {
        now = co_await position_of(step.thread);
    } catch (const Error& error) {
        if (error.id() != (is_on_gpu(step.thread) ? ErrorId::not_resident : ErrorId::debugger_refused)) throw;
        co_return with_note(
            std::move(stop),
            fmt::format("{}The thread you stepped, {}, has exited. This is another one.", step.passed_hits, who));
    }

    const std::optional<Resume> remaining = what_remains(step, now);
    const bool ours = stop.thread == step.thread;
    const bool overtaken = !ours && !passed;
    if (remaining && overtaken && step.times_overtaken++ == most_retries) {
        co_return with_note(std::move(stop),
                            fmt::format("{}Other threads keep stopping first, so the step of {} is unfinished.",
                                        step.passed_hits, who));
    }
    if (overtaken) note_passed_hit(step, stop);
    if (!remaining) {
        Stop done{.reason = StopReason::step, .thread = step.thread};
        if (ours && step.motion == Motion::step_out) done.return_variable = stop.return_variable;
        co_return with_note(std::move(done), step.passed_hits);
    }
    step.taken_up_again = true;
    step_ = std::move(step);
    co_return *remaining;
}

}  // namespace gpudap::gpu
