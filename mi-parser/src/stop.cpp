#include "mi/stop.hpp"

#include "mi/amd.hpp"

namespace gpudap::mi {
namespace {

StopReason read_reason(const std::string& reason) {
    if (reason == "breakpoint-hit") return StopReason::breakpoint;
    if (reason.ends_with("watchpoint-trigger")) return StopReason::watchpoint;
    if (reason == "end-stepping-range" || reason == "location-reached") return StopReason::step_ended;
    if (reason == "function-finished") return StopReason::function_finished;
    if (reason == "signal-received") return StopReason::signal;
    if (reason == "exited" || reason == "exited-normally") return StopReason::exited;
    if (reason == "exited-signalled") return StopReason::killed_by_signal;
    for (const char* event : {"solib-event", "fork", "vfork", "exec", "syscall-entry", "syscall-return"}) {
        if (reason == event) return StopReason::caught_event;
    }
    return StopReason::other;
}

void read_watch(const Value& results, Stop& stop) {
    for (const Field& field : results.fields()) {
        const std::optional<int> number = field.value["number"].number<int>();
        if (field.name.ends_with("wpt") && number) stop.breakpoint = BreakpointNumber{*number};
    }
    for (const Field& field : results["value"].fields())
        (field.name == "old" ? stop.old_value : stop.new_value) = field.value.text();
}

}  // namespace

std::optional<int> read_exit_code(const Value& results) {
    if (results["reason"].text() == "exited-normally") return 0;
    return results["exit-code"].number<int>(8);
}

Stop read_stop(const Value& results) {
    Stop stop{.reason = read_reason(results["reason"].text()),
              .signal_name = results["signal-name"].text(),
              .signal_meaning = results["signal-meaning"].text(),
              .exit_code = read_exit_code(results),
              .gpu_focus = read_gpu_focus(results)};
    if (const auto thread = results["thread-id"].number<int>()) stop.thread = ThreadId{*thread};
    if (const auto number = results["bkptno"].number<int>()) stop.breakpoint = BreakpointNumber{*number};
    if (const Value* frame = results.find("frame")) stop.frame = read_frame(*frame);
    if (const Value* value = results.find("return-value")) stop.return_value = value->text();
    stop.lane = results["lane-id"].number<std::uint32_t>();
    stop.hit_lanes = amd::parse_lane_list(results["hit-lanes"].text());
    stop.return_variable = results["gdb-result-var"].text();
    if (stop.reason == StopReason::watchpoint) read_watch(results, stop);
    if (const Value* name = results.find("exception_name")) {
        stop.gpu_exception = GpuException{.name = name->text(),
                                          .pc = results["pc"].address(),
                                          .function = results["function"].text(),
                                          .source = read_source_line(results)};
    }
    return stop;
}

}  // namespace gpudap::mi
