// The adapter halts the program to change some kinds of breakpoint. The motion in flight must not notice.
#include <string>

#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

constexpr const char* waiting_source = R"(#include <unistd.h>
#include <cstdio>
int wait_for(const char* path) {
    std::puts("waiting");
    while (access(path, F_OK) != 0) usleep(1000);
    return 7;
}
)";

constexpr const char* calling_source = R"(int wait_for(const char* path);
int watched;
int call(const char* path) {
    int got = wait_for(path);
    got += 1;
    return got;
}
int main(int, char** argv) {
    watched = call(argv[1]);
    return 0;
}
)";

/// Stands at line 4, whose call does not return until `let_return`.
class BlockedCall : public Debug {
public:
    explicit BlockedCall(bool callee_has_lines) {
        write_text(folder_ / "wait.cpp", waiting_source);
        write_text(folder_ / "main.cpp", calling_source);
        REQUIRE(run({"c++", callee_has_lines ? "-g" : "-g0", "-c", folder_ / "wait.cpp", "-o", folder_ / "wait.o"})
                    .exit_code == 0);
        launch({{"program", compile(folder_.path(), "main.cpp", "wait.o")},
                {"args", {folder_ / "go"}},
                {"record", recording()}});
        break_at(folder_ / "main.cpp", {4});
        run_to_stop();
        data_id_ = request("dataBreakpointInfo", {{"name", "watched"}, {"frameId", frame().id}})["dataId"];
    }

    std::string recording() const { return folder_ / "run.rec"; }
    void watch_during_call() {
        wait_for_output("stdout", "waiting");
        const Json set = request("setDataBreakpoints", {{"breakpoints", {{{"dataId", data_id_}}}}});
        CHECK(set["breakpoints"][0]["verified"] == true);
    }
    void let_return() { write_text(folder_ / "go", ""); }

private:
    TemporaryFolder folder_;
    std::string data_id_;
};

}  // namespace

TEST_CASE("hidden halts: a step ends where it would have, though breakpoints change during its call") {
    const auto [command, callee_has_lines, function, line] = GENERATE(table<std::string, bool, std::string, int>({
        {"next", true, "call", 5},
        {"next", false, "call", 5},
        {"stepIn", false, "call", 5},
        {"stepOut", true, "main", 9},
    }));
    INFO(command);
    BlockedCall debug(callee_has_lines);
    debug.request(command, {{"threadId", 1}});
    debug.watch_during_call();
    debug.request("setInstructionBreakpoints", {{"breakpoints", Json::array()}});
    debug.let_return();
    CHECK(debug.wait_for_stop()["reason"] == "step");
    CHECK(debug.frame().name == function);
    CHECK(debug.frame().line == line);
    if (command == "stepOut") CHECK(debug.frame().local("(return value)") == "8");
    CHECK(debug.count_events("stopped") == 2);
    CHECK(debug.move("continue")["description"] == "Changed from 0 to 8");
    debug.finish();
    check_strict(debug.recording());
}

TEST_CASE("hidden halts: a console command that cannot be taken up again stops, and says so") {
    BlockedCall debug(true);
    debug.console("advance 6");
    debug.watch_during_call();
    CHECK_THAT(debug.wait_for_stop().value("text", ""), has("a command from the console cannot be taken up again"));
    debug.finish();
}

}  // namespace gpudap::test
