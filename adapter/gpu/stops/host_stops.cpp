#include "gpu/stops/host_stops.hpp"

#include "gpu/stops/waiting_hit.hpp"

namespace gpudap::gpu {

Task<std::optional<debugger::Stop>> HostStops::waiting_hit() {
    WaitingThreads waiting_threads(debugger_);
    co_return co_await find_waiting_hit(debugger_, waiting_threads);
}

Task<std::optional<debugger::Stop>> HostStops::before_resume(debugger::Resume request) {
    proceeding_ = request.motion == debugger::Motion::proceed;
    const bool steps_gpu = !proceeding_ && request.from.gpu_thread() != nullptr;
    if (std::exchange(gpu_unchecked_, false) && !steps_gpu) {
        std::optional<debugger::Stop> parked = co_await waiting_hit();
        if (parked) co_return parked;
    }
    gpu_stepped_ = gpu_stepped_ || steps_gpu;
    // With no GPU step in between, the debugger moves the host thread off its breakpoint itself.
    if (!gpu_stepped_) standing_.reset();
    co_return co_await inner_->before_resume(request);
}

Task<debugger::StopPolicy::Verdict> HostStops::on_stop(debugger::Stop stop) {
    gpu_unchecked_ = std::holds_alternative<mi::ThreadId>(stop.thread);
    if (gpu_unchecked_) {
        const std::optional<debugger::Stop> before = std::exchange(standing_, stop);
        const bool repeated = gpu_stepped_ && before && stop.breakpoint && before->breakpoint == stop.breakpoint &&
                              before->thread == stop.thread;
        gpu_stepped_ = false;
        if (repeated && proceeding_) {
            standing_.reset();
            std::optional<debugger::Stop> parked = co_await waiting_hit();
            gpu_unchecked_ = false;
            if (parked) co_return std::move(*parked);
            const debugger::Resume onwards;
            co_return onwards;
        }
    }
    Verdict verdict = co_await inner_->on_stop(std::move(stop));
    if (std::holds_alternative<debugger::Resume>(verdict) && std::exchange(gpu_unchecked_, false)) {
        std::optional<debugger::Stop> parked = co_await waiting_hit();
        if (parked) co_return std::move(*parked);
    }
    co_return verdict;
}

}  // namespace gpudap::gpu
