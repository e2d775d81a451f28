#include "debugger/run/stop_pipeline.hpp"

#include <fmt/format.h>

#include <optional>
#include <variant>

#include "base/error.hpp"

namespace gpudap::debugger {
namespace {

class HostHits final : public HitHandler {
public:
    explicit HostHits(HitJudge& judge) : judge_(judge) {}

    Task<bool> passes(Halt& halt, const Motion& /*motion*/) override {
        if (halt.is_hidden) co_return true;
        co_return co_await judge_.passes(halt.stop);
    }

private:
    HitJudge& judge_;
};

}  // namespace

StopPipeline::StopPipeline(HitJudge& judge, StepCompletion steps, ProbePassage probes, Diagnose diagnose)
    : hits_(std::make_unique<HostHits>(judge)), steps_(steps), probes_(probes), diagnose_(std::move(diagnose)) {}

Task<Verdict> StopPipeline::begin(Motion& motion) {
    const std::optional<Stop> owed = co_await hits_->stop_owed_before(motion);
    if (owed) co_return *owed;
    Resume first = motion.asked;
    if (motion.is_step() && !hits_->dictates_command(motion)) first = co_await steps_.begin(motion);
    co_await launches_->begin(motion);
    co_await hits_->before_motion(motion);
    co_await hits_->before_resume(motion);
    std::optional<Resume> out_of_probe;
    if (motion.is_by_instruction() && !hits_->dictates_stops()) out_of_probe = co_await probes_.leave_probe(motion);
    motion.leaves_probe_first = out_of_probe.has_value();
    co_return out_of_probe.value_or(first);
}

Task<Verdict> StopPipeline::judge(Halt halt, Motion& motion) {
    launches_->claim(halt);
    const bool passed = co_await hits_->passes(halt, motion);
    if (hits_->dictates_stops()) co_return halt.stop;

    Verdict verdict = co_await judge_outside_probes(halt, passed, motion);
    auto* const onwards = std::get_if<Resume>(&verdict);
    if (onwards == nullptr) co_return verdict;

    const std::optional<Stop> owed = co_await hits_->stop_owed_after(halt, motion);
    if (owed) co_return *owed;
    onwards->from_host = onwards->kind == MotionKind::proceed && hits_->proceeds_from_host(halt);
    co_await hits_->before_resume(motion);
    co_return verdict;
}

Task<Verdict> StopPipeline::enter_kernel(Motion& motion, Stop entry) {
    launches_->end();
    const Verdict verdict = co_await steps_.enter_kernel(motion, std::move(entry));
    if (std::holds_alternative<Resume>(verdict)) co_await hits_->before_motion(motion);
    co_return verdict;
}

Task<Verdict> StopPipeline::judge_outside_probes(Halt halt, bool passed, Motion& motion) {
    const bool is_on_its_way =
        (motion.leaves_probe_first || motion.stop_behind_probe) && (passed || halt.stop.reason == StopReason::step);
    Verdict verdict = motion.stop_behind_probe.value_or(halt.stop);
    if (!is_on_its_way) {
        verdict = co_await judge_motion(halt, passed, motion);
        const auto* const stop = std::get_if<Stop>(&verdict);
        if (stop == nullptr || stop->reason != StopReason::step || stop->thread != motion.asked.from.thread)
            co_return verdict;
        motion.stop_behind_probe = *stop;
    }
    const std::optional<Resume> onwards = co_await probes_.leave_probe(motion);
    if (onwards) co_return *onwards;
    if (is_on_its_way && std::exchange(motion.leaves_probe_first, false)) co_return co_await steps_.begin(motion);
    co_return verdict;
}

Task<Verdict> StopPipeline::judge_motion(Halt halt, bool passed, Motion& motion) {
    const std::optional<Verdict> on_launch = co_await launches_->judge(halt, passed);
    if (on_launch) {
        const auto* const at_entry = std::get_if<Stop>(&*on_launch);
        if (at_entry == nullptr) co_return *on_launch;
        co_return co_await enter_kernel(motion, *at_entry);
    }
    if (!passed && !motion.stepped_gpu_thread()) {
        const bool is_in_toolkit = co_await steps_.is_entry_in_toolkit(halt.stop);
        if (is_in_toolkit) co_return co_await enter_kernel(motion, halt.stop);
    }
    if (motion.is_step()) co_return co_await steps_.judge(motion, halt, passed);
    const Resume onwards{MotionKind::proceed, {halt.stop.thread}};
    if (passed && !motion.is_from_console) co_return onwards;
    if (passed)
        halt.stop.explain(fmt::format("{}, but a command from the console cannot be taken up again.",
                                      halt.is_hidden ? "The adapter had to halt the program for a moment"
                                                     : "This breakpoint would have let the thread pass"));
    co_return halt.stop;
}

Task<> StopPipeline::prepare_report(Stop& stop) {
    launches_->end();
    try {
        co_await hits_->before_report(stop);
    } catch (const Error& error) {
        stop.explain(error.what());
    }
    co_await diagnose_(stop);
}

}  // namespace gpudap::debugger
