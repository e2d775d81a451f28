// Constructed after what cuda-gdb has said on a GPU that it shared with other debuggers.
#include "gpu/alarms/alarm_stops.hpp"

#include "base/words.hpp"
#include "support/catch.hpp"
#include "support/scripted_debugger.hpp"

namespace gpudap::test {
namespace {

constexpr const char* suspended = R"(*stopped,reason="signal-received",signal-name="SIGSTOP",thread-id="1")";

/// The debugger lists one kernel, or none if its grid is empty, and can find a thread only if `has_thread` holds.
std::optional<debugger::Stop> stop_at_alarm(const std::string& grid, bool has_thread) {
    DebuggerBench bench(suspended);
    bench.script->answer = [&](const std::string& command) -> std::string {
        const std::string row = R"(r={kernel="0",device="0",grid=")" + grid +
                                R"x(",gridDim="(1,1,1)",blockDim="(8,1,1)",invocation="k()"})x";
        if (command == "-cuda-info-kernels")
            return "^done,InfoCudaKernelsTable={body=[" + (grid.empty() ? "" : row) + "]}";
        if (command.starts_with("-cuda-focus-switch"))
            return has_thread ? "^done," + focus_field(5)
                              : R"(^error,msg="Invalid coordinates requested. CUDA focus unchanged.")";
        return command.starts_with("-stack-list-frames") ? "^done,stack=[]" : usual_answer(command);
    };
    bench.finish(bench.debugger.run().resume(debugger::MotionKind::proceed, mi::ThreadId{1}));
    bench.hear(R"(=alarm,cause="made-nan",grid="52",block={x="0",y="0",z="0"},thread={x="5",y="0",z="0"},)"
               R"(file="k.cu",line="9",description="0 / 0")");
    bench.hear(suspended);
    gpu::AlarmStops alarms(bench.debugger);
    bench.finish(alarms.on_halt(mi::ThreadId{1}, true));
    return bench.finish(alarms.next_stop());
}

}  // namespace

TEST_CASE("alarms: one whose thread the debugger cannot see still stops, and in no thread of another kernel") {
    const auto [grid, has_thread] =
        GENERATE(table<std::string, bool>({{"52", true}, {"52", false}, {"48", true}, {"48", false}, {"", false}}));
    CAPTURE(grid, has_thread);
    const debugger::Stop stop = stop_at_alarm(grid, has_thread).value_or(debugger::Stop());
    const bool is_seen = grid == "52" && has_thread;
    CHECK_THAT(stop.explanation, has("A NaN was made by 0 / 0 at k.cu:9, in block (0,0,0) thread (5,0,0)."));
    CHECK(contains(stop.explanation, "cannot see that thread") == !is_seen);
    CHECK(std::holds_alternative<backend::GpuThread>(stop.thread) == is_seen);
}

}  // namespace gpudap::test
