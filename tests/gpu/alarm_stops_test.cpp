// Constructed after what cuda-gdb has said on a GPU that it shared with other debuggers.
#include "gpu/alarms/alarm_stops.hpp"

#include "support/catch.hpp"
#include "support/scripted_debugger.hpp"

namespace gpudap::test {
namespace {

constexpr const char* suspended = R"(*stopped,reason="signal-received",signal-name="SIGSTOP",thread-id="1")";

struct AlarmBench : DebuggerBench {
    gpu::AlarmStops alarms{debugger};
    bool lists_kernel = false;

    AlarmBench() : DebuggerBench(suspended) {
        script->answer = [this](const std::string& command) -> std::string {
            const std::string row =
                R"x(r={kernel="0",device="0",grid="52",gridDim="(1,1,1)",blockDim="(8,1,1)",invocation="k()"})x";
            if (command == "-cuda-info-kernels")
                return "^done,InfoCudaKernelsTable={body=[" + (lists_kernel ? row : "") + "]}";
            if (command.starts_with("-cuda-focus-switch")) return "^done," + focus_field(5);
            return command.starts_with("-stack-list-frames") ? "^done,stack=[]" : usual_answer(command);
        };
    }

    std::optional<debugger::Stop> stop_at_next_alarm() {
        finish(debugger.run().resume(debugger::MotionKind::proceed, mi::ThreadId{1}));
        hear(R"(=monitors-waiting,blocks=[{x="0",y="0",z="0"}])");
        hear(R"(=alarm,cause="made-nan",grid="52",block={x="0",y="0",z="0"},thread={x="5",y="0",z="0"},)"
             R"(file="k.cu",line="9",description="0 / 0")");
        hear(suspended);
        finish(alarms.on_halt(true));
        return finish(alarms.next_stop());
    }
    auto times_raised_again() const { return script->times_sent(R"(-gpu-dap-raise-again grid="52")"); }
};

}  // namespace

TEST_CASE("alarms: one whose kernel the debugger does not list is raised again, and stops at a later halt") {
    AlarmBench bench;
    CHECK_FALSE(bench.stop_at_next_alarm());
    CHECK(bench.times_raised_again() == 1);
    bench.lists_kernel = true;
    CHECK(bench.stop_at_next_alarm().value_or(debugger::Stop()).explanation ==
          "A NaN was made by 0 / 0 at k.cu:9, in block (0,0,0) thread (5,0,0).");
    CHECK(bench.times_raised_again() == 1);
    CHECK(bench.alarms.take_notes().empty());
}

TEST_CASE("alarms: a kernel that is never listed is let go at last, and the user is told") {
    AlarmBench bench;
    for (int halt = 0; halt <= 20; ++halt) CHECK_FALSE(bench.stop_at_next_alarm());
    CHECK(bench.times_raised_again() == 20);
    CHECK_THAT(bench.alarms.take_notes(), has("block (0,0,0) thread (5,0,0)"));
}

}  // namespace gpudap::test
