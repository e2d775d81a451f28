#include "gpu/stops/search_policy.hpp"

#include <memory>
#include <utility>

#include "gpu/stops/step_keeper.hpp"

namespace gpudap::gpu {
namespace {

std::optional<backend::GpuThread> gpu_thread_stepped_by(const debugger::Resume& request) {
    const backend::GpuThread* const thread = request.from.gpu_thread();
    return request.motion != debugger::Motion::proceed && thread != nullptr ? std::optional(*thread) : std::nullopt;
}

/// A step out lets all warps run. Any other moves its own, and at a barrier its block's.
bool moved_alone(const backend::GpuThread& stepped, debugger::Motion motion, const debugger::Stop& stop) {
    const auto* const halted = std::get_if<backend::GpuThread>(&stop.thread);
    if (halted == nullptr || motion == debugger::Motion::step_out || stop.ends_unknown_motion) return false;
    return stop.reason == debugger::StopReason::step ||
           (halted->kernel == stepped.kernel && halted->block == stepped.block);
}

}  // namespace

SearchPolicy::SearchPolicy(debugger::Debugger& debugger, Search& search)
    : debugger_(debugger),
      search_(search),
      inner_(debugger, std::make_unique<StepKeeper>(
                           debugger, [this](debugger::Stop& stop) { return search_.passes(stop, stepping_); })) {}

bool SearchPolicy::takes_long_before(const debugger::Resume& request) const {
    return !gpu_thread_stepped_by(request) && search_.is_active();
}

bool SearchPolicy::echoes_shown_error() {
    const std::optional<backend::ApiError>& error = debugger_.api_error();
    return error && std::exchange(shown_api_error_, error->code) == error->code && error->is_echo;
}

Task<std::optional<debugger::Stop>> SearchPolicy::prepare_run(debugger::AnyThread thread) {
    co_await search_.before_run();
    if (!debugger_.run().wants_pause()) co_return std::nullopt;
    debugger::Stop pause{debugger::StopReason::pause, thread};
    co_await search_.before_report(pause);
    co_return pause;
}

Task<std::optional<debugger::Stop>> SearchPolicy::before_resume(debugger::Resume request) {
    const std::optional<backend::GpuThread> stepping = stepping_ = gpu_thread_stepped_by(request);
    motion_ = request.motion;
    std::optional<debugger::Stop> queued;
    if (!stepping) queued = co_await search_.next_stop();
    if (!queued) queued = co_await inner_.before_resume(request);
    if (queued) {
        co_await search_.before_report(*queued);
    } else if (stepping) {
        co_await search_.before_step(*stepping);
    } else {
        queued = co_await prepare_run(request.from.thread);
    }
    co_return queued;
}

Task<debugger::StopPolicy::Verdict> SearchPolicy::on_stop(debugger::Stop stop) {
    if (stop.ends_unknown_motion) stepping_.reset();
    search_.on_halt(stop, stepping_ && moved_alone(*stepping_, motion_, stop) ? stepping_ : std::nullopt);
    const debugger::AnyThread halted = stop.thread;
    const bool on_gpu = std::holds_alternative<backend::GpuThread>(halted);
    const bool is_echo = echoes_shown_error() && motion_ == debugger::Motion::proceed && !stop.ends_unknown_motion;
    Verdict verdict = co_await inner_.on_stop(std::move(stop));
    if (is_echo) verdict = debugger::Resume();
    if (std::holds_alternative<debugger::Resume>(verdict) && !stepping_ && !on_gpu) {
        std::optional<debugger::Stop> waiting = co_await search_.next_stop();
        if (waiting) verdict = std::move(*waiting);
    }
    if (auto* const shown = std::get_if<debugger::Stop>(&verdict)) {
        co_await search_.before_report(*shown);
        co_return verdict;
    }
    auto& onwards = std::get<debugger::Resume>(verdict);
    motion_ = onwards.motion;
    onwards.from_host = on_gpu && onwards.motion == debugger::Motion::proceed && search_.is_active();
    std::optional<debugger::Stop> pause;
    if (!stepping_) pause = co_await prepare_run(halted);
    if (pause) verdict = std::move(*pause);
    co_return verdict;
}

}  // namespace gpudap::gpu
