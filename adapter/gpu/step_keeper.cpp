#include "gpu/step_keeper.hpp"

#include <fmt/format.h>

#include <limits>
#include <utility>

#include "gpu/thread_facts.hpp"
#include "link/error.hpp"

namespace gpudap::gpu {
namespace {

using debugger::Motion;
using debugger::Resume;
using debugger::Stop;
using debugger::StopReason;

/// A thread that waits for others may never arrive.
constexpr int most_retries = 32;

Stop with_note(Stop stop, const std::string& note) {
    stop.explanation = std::string(mi::trim(stop.explanation + " " + note));
    return stop;
}

}  // namespace

Task<StepKeeper::Position> StepKeeper::position_of(backend::GpuThread thread) {
    const debugger::AnyThread subject = thread;
    const debugger::Stacks::Stack stack = co_await debugger_.stacks().stack(subject, std::numeric_limits<int>::max());
    Position position{stack.frames.size()};
    if (!stack.frames.empty()) position.line = stack.frames.front().source;
    co_return position;
}

Task<std::optional<Stop>> StepKeeper::before_resume(Resume request) {
    step_.reset();
    const backend::GpuThread* const thread = request.from.gpu_thread();
    if (request.motion != Motion::proceed && thread != nullptr) {
        Position origin = co_await position_of(*thread);
        if (request.motion == Motion::step_out && origin.depth == 1) {
            throw Error(ErrorId::wrong_state, "A kernel has no caller on the GPU to step out to. Continue instead.");
        }
        step_ = Step{request.motion, *thread, std::move(origin)};
    }
    co_return std::nullopt;
}

std::optional<Resume> StepKeeper::what_remains(const Step& step, const Position& now) {
    const int calls_deep = static_cast<int>(now.depth) - static_cast<int>(step.origin.depth);
    if (calls_deep < 0) return std::nullopt;
    if (step.motion == Motion::step_out) return Resume{Motion::step_out, {step.thread, calls_deep}};
    if (calls_deep == 0 && now.line == step.origin.line) return Resume{step.motion, {step.thread}};
    if (calls_deep > 0 && step.motion == Motion::step_over)
        return Resume{Motion::step_out, {step.thread, calls_deep - 1}};
    return std::nullopt;
}

void StepKeeper::note_passed_hit(Step& step, const Stop& stop) const {
    const auto* const entry = stop.breakpoint ? debugger_.breakpoints().find(*stop.breakpoint) : nullptr;
    if (entry == nullptr || entry->spec.condition.empty()) return;
    step.passed_hits +=
        fmt::format("During this step, {} met the breakpoint condition '{}'. ",
                    describe_position(std::get<backend::GpuThread>(stop.thread)), entry->spec.condition);
}

Task<StepKeeper::Verdict> StepKeeper::on_stop(Stop stop) {
    std::optional<Step> taken = std::exchange(step_, std::nullopt);
    if (!taken) co_return stop;
    Step& step = *taken;
    const bool routine = stop.reason == StopReason::step || stop.reason == StopReason::breakpoint;
    const bool on_gpu = std::holds_alternative<backend::GpuThread>(stop.thread);
    const bool ours = stop.thread == debugger::AnyThread(step.thread);
    const bool arrived = ours && (stop.reason == StopReason::breakpoint || step.retries == 0);
    if (!routine || !on_gpu || arrived) co_return with_note(std::move(stop), step.passed_hits);

    const std::string who = describe_position(step.thread);
    Position now;
    try {
        now = co_await position_of(step.thread);
    } catch (const Error& error) {
        if (error.id() != ErrorId::not_resident) throw;
        co_return with_note(
            std::move(stop),
            fmt::format("{}The thread you stepped, {}, has exited. This is another one.", step.passed_hits, who));
    }

    const std::optional<Resume> remaining = what_remains(step, now);
    if (remaining && step.retries == most_retries) {
        co_return with_note(std::move(stop),
                            fmt::format("{}Other threads keep stopping first, so the step of {} is unfinished.",
                                        step.passed_hits, who));
    }
    if (!ours) note_passed_hit(step, stop);
    if (!remaining) {
        Stop done{.reason = StopReason::step, .thread = step.thread};
        co_return with_note(std::move(done), step.passed_hits);
    }
    ++step.retries;
    step_ = std::move(taken);
    co_return *remaining;
}

}  // namespace gpudap::gpu
