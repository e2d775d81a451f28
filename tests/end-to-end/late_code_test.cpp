// Breakpoints are set here on code that is loaded only after the program has started.
#include <string>

#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

constexpr const char* library_source = R"(extern "C" int twice(int k) {
    int doubled(int); return doubled(k);
}
#include <array>
std::array<int, 2> bounds{30, 70};
struct Factor { int by; int times(int k) { return k * by; } };
extern "C" int doubled(int k) { return Factor{2}.times(k); }
)";

constexpr const char* linking_source = R"(extern "C" int twice(int);
int main() { for (int k = 0; k < 100; ++k) twice(k); }
)";

// The debugger looks for a pending breakpoint's place again at each library, so another one comes first.
constexpr const char* opening_source = R"(#include <dlfcn.h>
int main() {
    dlopen("libutil.so.1", RTLD_NOW);
    for (int round = 0; round < 2; ++round) {
        void* library = dlopen("./libtwice.so", RTLD_NOW);
        for (int k = 0; k < 50; ++k) reinterpret_cast<int (*)(int)>(dlsym(library, "twice"))(50 * round + k);
        dlclose(library);
    }
}
)";

class LateLibrary : public Debug {
public:
    LateLibrary(bool is_linked, const std::string& debugger) {
        write_text(source(), library_source);
        write_text(folder_ / "main.cpp", is_linked ? linking_source : opening_source);
        REQUIRE(run({"c++", "-g", "-shared", "-fPIC", source(), "-o", folder_ / "libtwice.so"}).exit_code == 0);
        const std::string program =
            compile(folder_.path(), "main.cpp", is_linked ? "-Wl,--no-as-needed ./libtwice.so" : "-ldl");
        launch({{"program", program}, {"cwd", folder_.path()}, {"debugger", debugger}});
    }

    std::string source() const { return folder_ / "twice.cpp"; }

private:
    TemporaryFolder folder_;
};

}  // namespace

TEST_CASE("late code: a condition holds in a library, for a line, a function and a logpoint") {
    need_cuda_gdb();
    const std::string debugger = GENERATE("gdb", "cuda-gdb");
    const bool is_linked = GENERATE(true, false);
    INFO(debugger << (is_linked ? ", linked" : ", opened twice"));
    LateLibrary debug(is_linked, debugger);
    debug.break_at(debug.source(), {{{"line", 2}, {"condition", "k == 20"}},
                                    {{"line", 3}, {"condition", "k % 60 == 1"}, {"logMessage", "k is {k}"}}});
    debug.request("setFunctionBreakpoints", {{"breakpoints", {{{"name", "twice"}, {"condition", "k == 70"}}}}});
    CHECK(debug.run_to_stop()["hitBreakpointIds"] == Json{1});
    CHECK(debug.frame().local("k") == "20");
    CHECK(debug.move("continue")["hitBreakpointIds"] == Json{3});
    CHECK(debug.frame().local("k") == "70");
    CHECK(debug.run_to_exit() == 0);
    CHECK_THAT(debug.output("console"), has("k is 1\n") && has("k is 61\n") && !has("k is 2") && !has("re-setting"));
    debug.finish();
}

TEST_CASE("late code: a condition that the adapter must read holds in a library that is opened twice") {
    need_cuda_gdb();
    LateLibrary debug(false, GENERATE("gdb", "cuda-gdb"));
    const std::string condition = GENERATE("abs((&k)[0] - 50) == 20", "k == bounds[(int)toascii(k) / 50]");
    debug.break_at(debug.source(), {{{"line", 2}, {"condition", condition}}});
    REQUIRE_FALSE(debug.run_to_stop().contains("text"));
    CHECK(debug.frame().local("k") == "30");
    debug.move("continue");
    CHECK(debug.frame().local("k") == "70");
    CHECK(debug.run_to_exit() == 0);
    CHECK_THAT(debug.output("console"), !has("re-setting"));
    debug.finish();
}

TEST_CASE("late code: a condition that is not valid there fails when the library loads") {
    const std::string condition = GENERATE("nonsense == 1", "isnan(nonsense[1])");
    need_cuda_gdb();
    LateLibrary debug(false, GENERATE("gdb", "cuda-gdb"));
    debug.break_at(debug.source(), {{{"line", 2}, {"condition", condition}}});
    debug.start();
    CHECK(debug.wait_for_exit() == 0);
    CHECK_THAT(debug.output("stderr"), has("The condition '" + condition + "' is not valid here"));
    debug.finish();
}

TEST_CASE("late code: a halt for a library is never called a step") {
    LateLibrary debug(false, "gdb");
    debug.console("catch load twice");
    CHECK(debug.run_to_stop()["reason"] == "breakpoint");
    debug.finish();

    const TemporaryFolder folder;
    write_text(folder / "constructed.log", R"(1: (140) ->*stopped,reason="solib-event",thread-id="1"
1: (190) ->*stopped,reason="breakpoint-hit",bkptno="1",frame={func="main",file="a.cpp",line="7"},thread-id="1"
)");
    CHECK_THAT(replay(folder / "constructed.log", false).output, has("Stop 1, breakpoint") && !has("Stop 2"));
}

TEST_CASE("late code: a function's breakpoint does not stop in the linker's stub for it") {
    need_cuda_gdb();
    LateLibrary debug(false, GENERATE("gdb", "cuda-gdb"));
    Json breakpoint = GENERATE(Json{{"hitCondition", "4"}}, Json{{"condition", "by * k == bounds[0] / 5"}});
    breakpoint["name"] = "Factor::times";
    debug.request("setFunctionBreakpoints", {{"breakpoints", Json::array({breakpoint})}});
    debug.run_to_stop();
    CHECK(debug.frame().local("k") == "3");
    CHECK(debug.run_to_exit() == 0);
    CHECK_THAT(debug.output("console") + debug.output("stderr"), !has("rror") && !has("cannot stop"));
    debug.finish();
}

}  // namespace gpudap::test
