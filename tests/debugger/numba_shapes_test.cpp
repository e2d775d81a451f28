#include "debugger/values/containers/container_layouts.hpp"
#include "support/catch.hpp"
#include "support/scripted_debugger.hpp"

namespace gpudap::test {

TEST_CASE("numba: a shape that cuda-gdb would misread is refused, and any other is read") {
    const std::string pointee = GENERATE("int64", "uint64", "long", "float32");
    DebuggerBench bench(gpu_stop("breakpoint-hit", 0));
    bench.script->answer = [&](const std::string& command) {
        if (command.find("ptype a") != std::string::npos)
            bench.script->say(R"(~"type = struct {\n i8 * @local meminfo;\n )" + pointee + R"( * @local data;\n}\n")");
        return usual_answer(command);
    };
    const auto check = [&bench](const std::string& expression) {
        bench.finish(debugger::require_readable_shapes(bench.debugger.selection(), {gpu_thread(0)}, expression));
    };
    CHECK_NOTHROW(check("a.nitems + b.shape[0]"));
    for (const char* const expression : {"i < a.shape[0]", "a.strides[1]"}) {
        if (pointee == "int64") CHECK_THROWS_WITH(check(expression), has("misreads the shape of 'a'"));
        if (pointee != "int64") CHECK_NOTHROW(check(expression));
    }
}

}  // namespace gpudap::test
