#include <csignal>
#include <thread>

#include "end-to-end/sessions.hpp"

namespace gpudap::test {

TEST_CASE("execution: step in, over and out") {
    Host debug("values");
    const Frame before = debug.run_to("loop");
    debug.break_at({});
    CHECK(debug.move("stepIn")["reason"] == "step");
    CHECK(debug.frame().line == subject_line("square"));
    CHECK_THROWS_WITH(before.local("i"), has("out of date"));
    debug.move("next");
    CHECK(debug.frame().line == subject_line("square") + 1);
    // Looking at a caller does not change which frame is left.
    CHECK(debug.frame(2).local("argc") == "2");
    debug.move("stepOut");
    CHECK(debug.frame().name == "values");
    debug.move("stepOut");
    CHECK_THROWS_WITH(debug.move("stepOut"), has("outermost frame"));
    CHECK(debug.frame().name == "main");
    CHECK(debug.run_to_exit() == 0);
    CHECK(debug.output() == "result 44\n");
    debug.finish();
}

TEST_CASE("execution: a step moves the thread that it names, whichever was looked at") {
    Host debug("threads");
    debug.run_to("threaded");
    CHECK(debug.threads().size() == 2);
    debug.console("-exec set scheduler-locking step");
    const std::vector<Frame> worker = debug.stack(2);
    const auto work = std::ranges::find(worker, "work", &Frame::name);
    REQUIRE(work != worker.end());
    CHECK(work->local("secret") == "42");
    CHECK(debug.move("next", 1)["threadId"] == 1);
    CHECK(debug.frame().line == subject_line("threaded") + 1);
    CHECK(debug.move("next", 2)["threadId"] == 2);
    CHECK_THROWS_WITH(debug.move("next", 77), has("'threadId' 77"));
    debug.finish();
}

TEST_CASE("execution: continue does not stop again at the same hit after a look at another thread") {
    Host debug("threads");
    debug.run_to("threaded");
    debug.stack(2);
    CHECK(debug.run_to_exit() == 0);
    CHECK(debug.count_events("stopped") == 1);
    debug.finish();
}

TEST_CASE("execution: a running program answers every request, and can be paused") {
    Host debug("spin");
    debug.start();
    debug.wait_for_output("stdout", "spinning");
    CHECK(debug.threads().size() == 1);
    CHECK_THROWS_WITH(debug.stack(1), has("Pause it first"));
    CHECK_THROWS_WITH(debug.console("laps"), has("Pause it first"));
    CHECK_THROWS_WITH(debug.move("next", 1), has("Pause it first"));
    CHECK(debug.move("pause", 1)["reason"] == "pause");
    debug.request("pause", {{"threadId", 1}});

    for (int round = 0; round < 10; ++round) {
        const int resume = debug.send("continue", {{"threadId", 1}});
        CHECK(debug.move("pause", 1)["reason"] == "pause");
        CHECK(debug.response_to(resume)["success"] == true);
    }
    debug.finish();
    CHECK(debug.output("stderr").empty());
    CHECK(debug.count_events("stopped") == 11);
}

TEST_CASE("execution: output arrives whole, in order and before the stop, even if it looks like MI") {
    Host debug("flood");
    debug.break_at({subject_line("flooded")});
    debug.run_to_stop();
    std::string expected;
    for (int line = 0; line < 20000; ++line) expected += std::to_string(line) + "^done,café €\n";
    CHECK((debug.output() == expected + "*stopped,reason=\"exited\"\n(gdb)\nno newline"));
    debug.finish();
}

TEST_CASE("execution: a crash stops as an exception, and then ends the program as a shell reports it") {
    Host debug("crash");
    const Json stop = debug.run_to_stop();
    CHECK(stop["reason"] == "exception");
    CHECK_THAT(stop.value("text", ""), has("SIGSEGV"));
    CHECK(debug.run_to_exit() == 139);
    debug.finish();
}

TEST_CASE("execution: a program that is killed at a stop ends the session, but not one whose main thread has ended") {
    const TemporaryFolder folder;
    write_text(folder / "a.cpp",
               "#include <pthread.h>\n#include <unistd.h>\npthread_t first;\nvoid* run(void*) {\n"
               "    pthread_join(first, nullptr);\n    int id = getpid();\n    return &first + pause() + id;\n}\n"
               "int main() {\n    first = pthread_self();\n    pthread_t thread;\n"
               "    pthread_create(&thread, nullptr, run, nullptr);\n    pthread_exit(nullptr);\n}\n");
    Debug debug;
    debug.launch({{"program", compile(folder.path(), "a.cpp", "-pthread")}});
    debug.break_at(folder / "a.cpp", {7});
    debug.run_to_stop();
    // The adapter looks twice in this time.
    std::this_thread::sleep_for(std::chrono::milliseconds(1200));
    ::kill(std::stoi(debug.frame().local("id")), SIGKILL);
    CHECK(debug.wait_for_exit() == 137);
    debug.finish();
    CHECK(debug.output("stderr") == "The program was ended by SIGKILL.\n");
}

TEST_CASE("execution: a resume that fails after it began is a stop, with the reason") {
    Host debug("values");
    debug.run_to("loop");
    debug.console("break *0x1");
    // gdb says so either at once, or after it has claimed to run.
    const Json response = debug.response_to(debug.send("continue", {{"threadId", 1}}));
    if (response["success"] == true) CHECK(debug.wait_for_stop()["reason"] == "exception");
    CHECK(debug.frame().name == "values");
    CHECK_THAT(debug.output("console"), has("Cannot insert breakpoint"));
    debug.finish();
}

TEST_CASE("execution: a deep stack comes in pages") {
    Host debug("deep");
    debug.break_at({{{"line", subject_line("bottom")}, {"condition", "depth == 0"}}});
    debug.run_to_stop();
    const auto page = [&](int start, int levels) {
        return debug.request("stackTrace", {{"threadId", 1}, {"startFrame", start}, {"levels", levels}});
    };
    CHECK(page(0, 20)["totalFrames"] > 20);
    const Json last = page(2000, 20);
    CHECK(last["totalFrames"] == 2002);
    CHECK(last["stackFrames"].at(1)["name"] == "main");
    CHECK(Frame{&debug, page(129, 1)["stackFrames"][0]["id"]}.local("depth") == "129");
    CHECK(page(5000, 1)["stackFrames"].empty());
    debug.finish();
}

TEST_CASE("execution: a step off the end of a thread leaves the program running, and pause still works") {
    const TemporaryFolder folder;
    write_text(folder / "a.cpp",
               "#include <pthread.h>\n#include <unistd.h>\nvoid* run(void*) {\n    pthread_exit(nullptr);\n}\n"
               "int main() {\n    pthread_t thread;\n    pthread_create(&thread, nullptr, run, nullptr);\n"
               "    pthread_join(thread, nullptr);\n    write(1, \"joined\", 6);\n    pause();\n}\n");
    Debug debug;
    debug.launch({{"program", compile(folder.path(), "a.cpp", "-pthread")}});
    debug.break_at(folder / "a.cpp", {4});
    debug.run_to_stop();
    debug.request("next", {{"threadId", 2}});
    while (debug.take_event("thread")["reason"] != "exited") {
    }
    // Newer debuggers stop by themselves here.
    debug.request("pause", {{"threadId", 1}});
    debug.wait_for_stop();
    CHECK(debug.threads().size() == 1);
    debug.finish();
}

}  // namespace gpudap::test
