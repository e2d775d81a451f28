// Constructed after what cuda-gdb has said on a GPU that it shared with other debuggers.
#include "gpu/alarms/alarm_stops.hpp"

#include <fmt/format.h>

#include "base/words.hpp"
#include "support/catch.hpp"
#include "support/scripted_debugger.hpp"

namespace gpudap::test {
namespace {

constexpr const char* suspended = R"(*stopped,reason="signal-received",signal-name="SIGSTOP",thread-id="1")";

/// The debugger lists one kernel, or none if its grid is empty, and can find a thread only if `has_thread` holds.
std::vector<debugger::Stop> stops_at(const std::vector<std::string>& records, const std::string& grid = "52",
                                     bool has_thread = true) {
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
    for (const std::string& record : records) bench.hear(record);
    bench.hear(suspended);
    gpu::AlarmStops alarms(bench.debugger);
    bench.finish(alarms.on_halt(mi::ThreadId{1}, true));
    std::vector<debugger::Stop> stops;
    while (std::optional<debugger::Stop> stop = bench.finish(alarms.next_stop())) stops.push_back(std::move(*stop));
    return stops;
}

std::string alarm_record(const std::string& cause, int grid, int thread, int line, int time) {
    return fmt::format(R"(=alarm,cause="{}",grid="{}",block={{x="0",y="0",z="0"}},thread={{x="{}",y="0",z="0"}},)"
                       R"(file="k.cu",line="{}",description="0 / 0",time="{}")",
                       cause, grid, thread, line, time);
}

}  // namespace

TEST_CASE("alarms: one whose thread the debugger cannot see still stops, and in no thread of another kernel") {
    const auto [grid, has_thread] =
        GENERATE(table<std::string, bool>({{"52", true}, {"52", false}, {"48", true}, {"48", false}, {"", false}}));
    CAPTURE(grid, has_thread);
    const std::vector<debugger::Stop> stops = stops_at({alarm_record("made-nan", 52, 5, 9, 1)}, grid, has_thread);
    REQUIRE(stops.size() == 1);
    const debugger::Stop& stop = stops[0];
    const bool is_seen = grid == "52" && has_thread;
    CHECK_THAT(stop.explanation, has("A NaN was made by 0 / 0 at k.cu:9, in block (0,0,0) thread (5,0,0)."));
    CHECK(contains(stop.explanation, "cannot see that thread") == !is_seen);
    CHECK(std::holds_alternative<backend::GpuThread>(stop.thread) == is_seen);
}

TEST_CASE("alarms: the NaNs of one halt stop in the order in which they were made") {
    const std::vector<debugger::Stop> stops =
        stops_at({alarm_record("made-nan", 52, 1, 10, 2000), alarm_record("made-nan", 52, 5, 9, 1000)});
    REQUIRE(stops.size() == 2);
    CHECK_THAT(stops[0].explanation, has("k.cu:9"));
    CHECK_THAT(stops[1].explanation, has("k.cu:10"));
}

TEST_CASE("alarms: a stop says what is unsure about its line") {
    const auto [kind, place, reason] = GENERATE(table<std::string, std::string, std::string>(
        {{"callers", "at k.cu:9", "outer frames are a guess"},
         {"one-of-several", "at k.cu:9 (a guess)", "from lines 7 and 8,"},
         {"lost-before-use", "on the way to k.cu:9", "that its result reaches"},
         {"lost-nearby", "near k.cu:9", "the nearest code"}}));
    const bool lacks_assembly = GENERATE(false, true);
    const std::vector<debugger::Stop> stops = stops_at(
        {alarm_record("made-nan", 52, 5, 9, 1) +
         fmt::format(R"(,doubt={{kind="{}",others="lines 7 and 8",lacks-assembly="{:d}"}})", kind, lacks_assembly)});
    REQUIRE(stops.size() == 1);
    CHECK_THAT(stops[0].explanation, has("made by 0 / 0 " + place + ", in block") && has(reason) && has("-G"));
    CHECK(contains(stops[0].explanation, "holds its PTX") == lacks_assembly);
}

TEST_CASE("alarms: a line, and each operation that it stands in for, stops once") {
    const auto lost = [](int place) {
        return alarm_record("made-nan", 52, 5, 9, 1) +
               fmt::format(R"(,doubt={{kind="lost-before-use",place="{}"}})", place);
    };
    CHECK(stops_at({alarm_record("made-nan", 52, 5, 9, 1), lost(71), lost(72), lost(71)}).size() == 3);
}

TEST_CASE("alarms: a NaN from memory stops once, although the debugger sees only one of two launches") {
    const int unseen_grid = GENERATE(48, 56);
    CHECK(stops_at({alarm_record("met-nan", 52, 5, 9, 1), alarm_record("met-nan", unseen_grid, 5, 9, 2)}).size() == 1);
}

}  // namespace gpudap::test
