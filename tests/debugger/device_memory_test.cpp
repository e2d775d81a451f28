#include "debugger/values/device/device_memory.hpp"

#include "support/catch.hpp"
#include "support/scripted_debugger.hpp"

namespace gpudap::test {

TEST_CASE("device memory: an increment runs once, on what it was written on") {
    DebuggerBench bench(R"(*stopped,reason="breakpoint-hit",thread-id="1")");
    // Every object is an int at 0x10 on the device.
    bench.script->answer = [](const std::string& command) {
        return command.find("*)0x0)") != std::string::npos ? R"(^error,msg="no")"
                                                           : R"(^done,value="0x10",name="v",type="int")";
    };
    const auto redirect = [&bench](const std::string& expression) {
        return bench.finish(bench.debugger.values().device_memory().redirect({mi::ThreadId{1}}, expression));
    };
    CHECK(redirect("*p++") == "(*(@global int*)0x10)");
    CHECK(redirect("p[k--]") == "(*(@global int*)0x10)");
    CHECK(bench.debugger.selection().writes() == 2);
    CHECK(redirect("sizeof(p[k++])") == "sizeof(p[k++])");
    CHECK_THROWS_WITH(redirect("n && p[k++]"), has("depends on a condition"));
    CHECK(bench.debugger.selection().writes() == 2);
    CHECK(redirect("p[0]++") == "(*(@global int*)0x10)++");
}

TEST_CASE("device memory: a dereference is found behind any cast, and text that cannot be followed is refused") {
    DebuggerBench bench(R"(*stopped,reason="breakpoint-hit",thread-id="1")");
    // `real` is a type and `n` is not. Every object is an int at 0x10 on the device.
    bench.script->answer = [](const std::string& command) {
        const auto holds = [&command](const char* part) { return command.find(part) != std::string::npos; };
        return holds("*)0x0)") || holds("sizeof(n*)") || holds("typo") ? R"(^error,msg="no")"
                                                                       : R"(^done,value="0x10",name="v",type="int")";
    };
    const auto redirect = [&bench](const std::string& expression) {
        return bench.finish(bench.debugger.values().device_memory().redirect({mi::ThreadId{1}}, expression));
    };
    const std::string object = "(*(@global int*)0x10)";
    CHECK(redirect("(float)*p*1e-3") == "(float) " + object + " * 1e-3");
    CHECK(redirect("(real)*p") == "(real) " + object);
    CHECK(redirect("(n)*p") == "(n)*p");
    CHECK(redirect("static_cast<int*>(p)[1]") == object);
    CHECK(redirect("{int}p") == object);
    CHECK(redirect("&(p->x)") == "&(p->x)");
    CHECK(redirect("*typo +") == "*typo +");
    CHECK_THROWS_WITH(redirect("*p # 2"), has("Expected an operator at column 4."));
    CHECK_THROWS_WITH(redirect(std::string(1000, '*') + "p"), has("nested too deeply"));
}

TEST_CASE("device memory: an assignment to a member rewrites the struct, however the member is reached") {
    DebuggerBench bench(R"(*stopped,reason="breakpoint-hit",thread-id="1")");
    // `*p` is an S at 0x10 on the device, and a copy has no address.
    bench.script->answer = [](const std::string& command) {
        const bool fails = command.find("*)0x0)") != std::string::npos || command.find('{') != std::string::npos;
        return fails ? R"(^error,msg="no")" : R"(^done,value="0x10",name="v",type="S")";
    };
    const auto assignment = [&bench](const std::string& target) {
        return bench.finish(bench.debugger.values().device_memory().assignment({mi::ThreadId{1}}, target, "1"));
    };
    CHECK(assignment("*p") == "(*(@global S*)0x10) = 1");
    for (const char* target : {"p->a[2].b", "((*p).a[2]).b", "(p[0].a)[2].b"})
        CHECK_THAT(assignment(target),
                   has(", $gpu_dap.a[2].b = 1, ") && has("(*(@global S*)0x10)") && has(" = $gpu_dap, "));
}

}  // namespace gpudap::test
