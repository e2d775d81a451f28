#include "gpu/stops/whole_gpu_hits.hpp"

#include <utility>
#include <variant>

#include "gpu/stops/waiting_hit.hpp"

namespace gpudap::gpu {
namespace {

bool is_on_gpu(const debugger::Halt& halt) {
    return std::holds_alternative<backend::GpuThread>(halt.stop.thread);
}

/// The result is the stepped thread, if the others have stayed where they were. A step out lets all warps run. Any
/// other step moves its own warp, and at a barrier those of its block.
std::optional<backend::GpuThread> moved_alone(const debugger::Motion& motion, const debugger::Stop& stop) {
    const std::optional<backend::GpuThread> stepped = motion.stepped_gpu_thread();
    const auto* const halted = std::get_if<backend::GpuThread>(&stop.thread);
    if (!stepped || halted == nullptr || motion.last_sent.kind == debugger::MotionKind::step_out) return std::nullopt;
    const bool is_same_block = halted->kernel == stepped->kernel && halted->block == stepped->block;
    return stop.reason == debugger::StopReason::step || is_same_block ? stepped : std::nullopt;
}

}  // namespace

bool WholeGpuHits::takes_long_before(const debugger::Motion& motion) const {
    return !motion.stepped_gpu_thread() && search_.is_active();
}

Task<std::optional<debugger::Stop>> WholeGpuHits::unreported_hit() {
    if (!std::exchange(is_gpu_unchecked_, false)) co_return std::nullopt;
    WaitingThreads waiting_threads(debugger_);
    co_return co_await find_waiting_hit(debugger_, waiting_threads);
}

Task<std::optional<debugger::Stop>> WholeGpuHits::stop_owed_before(const debugger::Motion& motion) {
    if (motion.stepped_gpu_thread()) co_return search_.take_held_fault();
    std::optional<debugger::Stop> owed = co_await alarms_.next_stop();
    if (!owed) owed = co_await search_.next_stop();
    if (!owed) owed = co_await unreported_hit();
    co_return owed;
}

Task<> WholeGpuHits::before_motion(const debugger::Motion& motion) {
    const std::optional<backend::GpuThread> stepped = motion.stepped_gpu_thread();
    was_gpu_stepped_ = was_gpu_stepped_ || stepped;
    // With no GPU step in between, the debugger moves the host thread off its breakpoint itself.
    if (!was_gpu_stepped_) standing_host_.reset();
    if (stepped) co_await search_.before_step(*stepped);
}

Task<> WholeGpuHits::before_resume(const debugger::Motion& motion) {
    if (!motion.stepped_gpu_thread()) co_await search_.before_run();
}

bool WholeGpuHits::repeats_host_hit(const debugger::Stop& stop, const debugger::Motion& motion) {
    const std::optional<debugger::Stop> before = std::exchange(standing_host_, stop);
    const bool repeats = std::exchange(was_gpu_stepped_, false) && motion.is_plain_run() && before && stop.breakpoint &&
                         before->breakpoint == stop.breakpoint && before->thread == stop.thread;
    if (repeats) standing_host_.reset();
    return repeats;
}

// A failed launch halts the debugger a second time, when the program asks for its last error.
bool WholeGpuHits::echoes_shown_api_error() {
    const std::optional<backend::ApiError>& error = debugger_.api_error();
    return error && std::exchange(shown_api_error_, error->code) == error->code && error->is_echo;
}

Task<bool> WholeGpuHits::passes(debugger::Halt& halt, const debugger::Motion& motion) {
    if (debugger_.is_at_alarm()) halt = {{.reason = debugger::StopReason::pause, .thread = halt.stop.thread}, true};
    const std::optional<backend::GpuThread> alone = moved_alone(motion, halt.stop);
    search_.on_halt(halt.stop, alone);
    co_await alarms_.on_halt(halt.stop.thread, !alone);
    // An active search looks at the other breakpoints itself.
    is_gpu_unchecked_ = !is_on_gpu(halt) || (halt.is_hidden && !motion.stepped_gpu_thread() && !search_.is_active());
    const bool is_repeat = !is_on_gpu(halt) && repeats_host_hit(halt.stop, motion);
    const bool is_echo = echoes_shown_api_error() && motion.is_plain_run();
    if (is_repeat || is_echo) co_return true;
    bool passed = co_await search_.passes(halt, motion.stepped_gpu_thread());
    // In a step, only a trap cuts it short. Other warps' alarms wait for the next continue.
    if (passed && (!motion.stepped_gpu_thread() || debugger_.is_at_alarm())) {
        const std::optional<debugger::Stop> alarm = co_await alarms_.next_stop();
        if (alarm) halt.stop = *alarm;
        passed = !alarm;
    }
    for (const debugger::SharedBinding& binding : debugger_.bindings().all())
        is_gpu_unchecked_ = is_gpu_unchecked_ || binding->owes_waiting_threads;
    co_return passed;
}

Task<std::optional<debugger::Stop>> WholeGpuHits::stop_owed_after(const debugger::Halt& halt,
                                                                  const debugger::Motion& motion) {
    std::optional<debugger::Stop> owed = co_await unreported_hit();
    // At a halt on the GPU, `passes` has already searched.
    if (!owed && !motion.stepped_gpu_thread() && !is_on_gpu(halt)) owed = co_await search_.next_stop();
    co_return owed;
}

Task<> WholeGpuHits::before_report(debugger::Stop& stop) {
    stop.explain(alarms_.take_notes());
    return search_.before_report(stop);
}

bool WholeGpuHits::proceeds_from_host(const debugger::Halt& halt) const {
    return is_on_gpu(halt) && search_.is_active();
}

}  // namespace gpudap::gpu
