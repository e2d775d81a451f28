#include "end-to-end/sessions.hpp"

namespace gpudap::test {

TEST_CASE("diagnosis: a core dump opens in the thread at fault, on the line at fault") {
    const auto [core, thread, level, line, evidence] = GENERATE(table<std::string, std::string, int, int, std::string>({
        {"global", "write_global block (3,0,0) thread (5,0,0)", 0, 9,
         "At fault: block (3,0,0) thread 5. Evidence: thread 5 used the address 0x"},
        {"shared", "write_shared block (0,0,0) thread (37,0,0)", 0, 15,
         "At fault: block (0,0,0) thread 37. Evidence: thread 37 used the address 0x7f5d00940400"},
        {"shared-lineinfo", "write_shared block (0,0,0) thread (37,0,0)", 0, 15, "thread 37 used the address 0x940400"},
        {"misaligned", "read_misaligned block (0,0,0) thread (5,0,0)", 0, 22, "1, which is not a multiple of 4"},
        {"assert", "check block (2,0,0) thread (5,0,0)", 1, 31, "An assert failed"},
        {"crowd", "scatter block (2,0,0) thread (45,0,0)", 1, 6, "'slot' in put is 68719476736 in thread 45"},
    }));
    INFO(core);
    Core debug(core);
    CHECK(debug.stop["reason"] == "exception");
    CHECK(debug.thread_name() == "GPU: " + thread);
    CHECK(debug.frame(level).line == line);
    CHECK_THAT(debug.stop.value("text", ""),
               has(evidence) && has(".cu:" + std::to_string(line)) && !has("If you continue"));
    CHECK(debug.request("exceptionInfo", {{"threadId", Debug::gpu_thread}})["description"] == debug.stop["text"]);
    CHECK(debug.request("gpu/why")["line"] == line);
    debug.console("gpu next thread");
    CHECK_THAT(debug.request("exceptionInfo", {{"threadId", Debug::gpu_thread}}).value("description", ""),
               has("The focus has moved"));
    debug.finish();
}

TEST_CASE("diagnosis: a hang names who waits, and for whom") {
    Core debug("hang");
    CHECK_THAT(debug.stop.value("text", ""),
               has("Waiting at faults.cu:39: 126 threads: blocks 0-1 threads 0-32, 34-63.") &&
                   has("Polling at faults.cu:37: 2 threads: blocks 0-1 thread 33."));
    CHECK(debug.request("gpu/why")["kind"] == "barrier");
    CHECK_THROWS_WITH(debug.request("exceptionInfo", {{"threadId", Debug::gpu_thread}}),
                      has("not stopped for an exception"));
    debug.finish();
}

}  // namespace gpudap::test
