#include "debugger/selection.hpp"

#include "mi/commands.hpp"
#include "support/catch.hpp"
#include "support/scripted_debugger.hpp"

namespace gpudap::test {

TEST_CASE("selection: a select that is in force is not sent again") {
    DebuggerBench bench(gpu_stop("breakpoint-hit", 0));
    bench.script->sent.clear();
    for (const int frame : {1, 1, 0})
        bench.finish(bench.debugger.selection().read({gpu_thread(5), frame}, mi::commands::evaluate("x")));
    CHECK(bench.script->sent ==
          std::vector<std::string>{"-gdb-show output-radix", "-gdb-show scheduler-locking",
                                   "-gdb-show may-call-functions", "-gdb-show print frame-arguments",
                                   "-cuda-focus-switch kernel 0 block (0,0,0) thread (5,0,0)", "-stack-select-frame 1",
                                   "-data-evaluate-expression x", "-data-evaluate-expression x",
                                   "-stack-select-frame 0", "-data-evaluate-expression x"});
}

TEST_CASE("selection: cuda-gdb 12.4's answer for the thread that is selected already is a success") {
    DebuggerBench bench(gpu_stop("breakpoint-hit", 5));
    bench.script->answer = [](const std::string&) { return R"(^done,"CUDA focus unchanged.\n")"; };
    CHECK(bench.finish(bench.debugger.selection().locate(gpu_thread(5))).sm == 1);
}

TEST_CASE("selection: after a select that failed or went elsewhere, no answer is used and no write is sent") {
    const std::string answer =
        GENERATE(std::string(R"(^error,msg="Invalid coordinates requested.")"), "^done," + focus_field(6));
    DebuggerBench bench(gpu_stop("breakpoint-hit", 0));
    bench.script->answer = [&](const std::string& command) {
        return command.starts_with("-cuda") ? answer : R"(^done,value="1")";
    };
    debugger::Selection& selection = bench.debugger.selection();

    // The second is sent before the first is answered, and must not count on its select.
    const Started first(selection.read({gpu_thread(5)}, mi::commands::evaluate("x")));
    const Started second(selection.read({gpu_thread(5)}, mi::commands::evaluate("y")));
    bench.loop.run();
    CHECK_THROWS_WITH(first.get(), has("not resident"));
    CHECK_THROWS_WITH(second.get(), has("not resident"));
    CHECK_THROWS_WITH(bench.finish(bench.debugger.values().evaluate({gpu_thread(5)}, "x=1")), has("not resident"));
    CHECK(bench.script->times_sent(R"(-data-evaluate-expression "x=1")") == 0);
}

}  // namespace gpudap::test
