#include "debugger/run/run_control.hpp"

#include <deque>

#include "support/catch.hpp"
#include "support/scripted_debugger.hpp"

namespace gpudap::test {
namespace {

constexpr const char* host_breakpoint = R"(*stopped,reason="breakpoint-hit",thread-id="1")";
constexpr const char* interrupted = R"(*stopped,reason="signal-received",signal-name="SIGINT",thread-id="1")";

/// Resumes from every stop, once its gate is open, and reports its queue in place of resumes.
struct HidingPolicy final : debugger::StopPolicy {
    Gate may_decide;
    std::deque<debugger::Stop> queued;

    Task<std::optional<debugger::Stop>> before_resume(debugger::Resume /*request*/) override {
        if (queued.empty()) co_return std::nullopt;
        const debugger::Stop stop = queued.front();
        queued.pop_front();
        co_return stop;
    }
    Task<Verdict> on_stop(debugger::Stop /*stop*/) override {
        co_await may_decide.pass();
        const debugger::Resume onwards;
        co_return onwards;
    }
};

struct RunBench : DebuggerBench {
    RunBench() : DebuggerBench(host_breakpoint) {}
    void proceed() { finish(debugger.run().resume(debugger::Motion::proceed, mi::ThreadId{1})); }
};

}  // namespace

TEST_CASE("run control: a stop that the policy hides never shows") {
    RunBench bench;
    HidingPolicy policy;
    policy.may_decide.open();
    bench.debugger.run().set_policy(policy);
    bench.proceed();
    bench.hear(host_breakpoint);
    CHECK(bench.script->times_sent("-exec-continue") == 2);
    CHECK(bench.stops.size() == 1);
    CHECK(bench.times_running == 2);
    CHECK_THROWS_WITH(bench.debugger.run().require_stop(), has("running"));
}

TEST_CASE("run control: a pause while the policy decides wins over its resume") {
    RunBench bench;
    HidingPolicy policy;
    bench.debugger.run().set_policy(policy);
    bench.proceed();
    bench.hear(host_breakpoint);
    bench.debugger.run().pause();
    policy.may_decide.open();
    bench.loop.run();
    CHECK(bench.script->times_sent("-exec-continue") == 1);
    CHECK(bench.debugger.run().require_stop().reason == debugger::StopReason::pause);
}

TEST_CASE("run control: a request that waits for a verdict is served, though a terminate takes the stop back") {
    RunBench bench;
    HidingPolicy policy;
    debugger::RunControl& run = bench.debugger.run();
    run.set_policy(policy);
    bench.proceed();
    bench.hear(host_breakpoint);
    run.pause();
    spawn(run.ask_to_end());
    bench.loop.post([&policy] { policy.may_decide.open(); });
    bench.finish(run.settle());
    CHECK(run.state() == debugger::RunState::running);
    CHECK(bench.script->times_sent("-exec-continue") == 2);
}

TEST_CASE("run control: a queued match is reported without resuming") {
    RunBench bench;
    HidingPolicy policy;
    policy.queued.push_back({debugger::StopReason::breakpoint, gpu_thread(9)});
    bench.debugger.run().set_policy(policy);
    bench.proceed();
    CHECK(bench.script->times_sent("-exec-continue") == 0);
    CHECK((bench.debugger.run().require_stop().thread == debugger::AnyThread(gpu_thread(9))));
}

TEST_CASE("run control: the late signal of a pause that lost a race is hidden, once") {
    RunBench bench;
    bench.proceed();
    bench.debugger.run().pause();
    bench.hear(host_breakpoint);
    bench.proceed();
    bench.hear(interrupted);
    CHECK(bench.stops.size() == 2);
    bench.hear(interrupted);
    CHECK(bench.stops.size() == 3);
}

}  // namespace gpudap::test
