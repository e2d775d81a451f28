#include "debugger/device_memory.hpp"

#include "support/catch.hpp"
#include "support/scripted_debugger.hpp"

namespace gpudap::test {

TEST_CASE("device memory: an increment stays on what it was written on") {
    DebuggerBench bench(R"(*stopped,reason="breakpoint-hit",thread-id="1")");
    // Every object is an int at 0x10 on the device.
    bench.script->answer = [](const std::string& command) {
        return command.find("*)0x0)") != std::string::npos ? R"(^error,msg="no")"
                                                           : R"(^done,value="0x10",name="v",type="int")";
    };
    const auto redirect = [&bench](const std::string& expression) {
        return bench.finish(bench.debugger.values().device_memory().redirect({mi::ThreadId{1}}, expression));
    };
    CHECK(redirect("*p++") == "*p++");
    CHECK(redirect("*p--") == "*p--");
    CHECK(redirect("p[0]++") == "(*(@global int*)0x10)++");
}

}  // namespace gpudap::test
