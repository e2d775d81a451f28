#include "end-to-end/sessions.hpp"

namespace gpudap::test {

TEST_CASE("core dump: it opens as a stopped program, and each frame of each thread has its own locals") {
    Core debug("crowd");
    CHECK_THAT(debug.output("console"), has("cuda-gdb, because the core dump is CUDA's"));
    CHECK(debug.stop["reason"] == "exception");
    CHECK_THAT(debug.stop.value("text", ""), has("Warp Illegal Address") && has("crowd.cu:6"));
    CHECK(debug.threads() ==
          Json::array({{{"id", Debug::gpu_thread}, {"name", "GPU: scatter block (2,0,0) thread (45,0,0)"}}}));
    debug.console("gpu focus thread 32");
    debug.take_event("invalidated");
    const Frame before = debug.frame(1);
    CHECK(before.local("slot") == "288");

    debug.console("gpu focus block 2 thread 45");
    debug.take_event("invalidated");
    CHECK_THROWS_WITH(before.local("slot"), has("out of date"));
    CHECK(debug.frame(1).local("slot") == "68719476736");
    CHECK(debug.frame(2).local("i") == "301");
    CHECK(debug.frame(2).variable("tile")["[45]"].value == "150.5");
    CHECK(debug.frame(2).evaluate("in[0]@3").value == "{0, 0.5, 1}");

    std::string facts;
    for (const Variable& fact : debug.frame().scope("GPU").children({{"count", 10}}))
        facts += fact.name + "=" + fact.value + " ";
    CHECK(facts ==
          "blockIdx=(2,0,0) threadIdx=(45,0,0) gridDim=(4,1,1) blockDim=(128,1,1) warp=1 lane=13 kernel=0 device=0 "
          "SM=124 slot=1 ");
    CHECK_THROWS_WITH(debug.move("continue"), has("A core dump cannot run"));
    CHECK_THAT(debug.break_at("/src/samples/crowd.cu", {6})[0].value("message", ""), has("core dump"));
    debug.finish();
}

TEST_CASE("core dump: every way of naming a thread reaches that thread") {
    Core debug("crowd");
    const std::vector<std::pair<std::string, std::string>> moves{
        {"gpu focus block 0 thread 0", "0"},
        {"gpu focus block 3", "384"},
        {"gpu focus warp 2", "448"},
        {"gpu focus lane 31", "479"},
        {"cuda thread 7", "391"},
        {"-exec cuda block 1 thread 1", "129"},
        {"gpu focus device 0 kernel 0 thread (127,0,0)", "255"}};
    for (const auto& [command, index] : moves) {
        INFO(command);
        debug.console(command);
        debug.take_event("invalidated");
        CHECK(debug.stack().back().local("i") == index);
    }
    debug.finish();
}

TEST_CASE("core dump: a thread that is not there is explained, and the focus stays") {
    Core debug("global");
    CHECK_THROWS_WITH(debug.console("gpu focus block 1"),
                      "Block (1,0,0) is not resident: it has finished, or has not started. Resident blocks of "
                      "write_global, 1 of 4: (3,0,0).");
    CHECK_THROWS_WITH(debug.console("gpu focus block 9"), has("the grid measures (4,1,1)") && has("Resident blocks"));
    CHECK_THROWS_WITH(debug.console("gpu focus thread 40"), has("it has exited"));
    CHECK_THROWS_WITH(debug.console("gpu focus thread 64"), has("measures (64,1,1)"));
    CHECK_THROWS_WITH(debug.console("gpu focus kernel 3"), has("kernel 0 (write_global) on device 0"));
    CHECK_THROWS_WITH(debug.console("cuda block 1"), has("Resident blocks of write_global"));
    CHECK(debug.frame().local("i") == "197");
    debug.finish();
    CHECK(debug.count_events("invalidated") == 0);
}

TEST_CASE("core dump: Qt Creator's watch moves the focus, and refreshes it only on a change") {
    Core debug("hang", Json::object(), {{"clientID", "QtCreator"}, {"supportsInvalidatedEvent", false}});
    CHECK(debug.stop["reason"] == "pause");
    for (int round = 0; round < 3; ++round) debug.frame().evaluate("gpu focus block 1 thread 33", "variables");
    CHECK(debug.frame().line == 37);
    CHECK(debug.frame().scope_names() == std::vector<std::string>{"Locals", "GPU", "Registers"});
    CHECK_THROWS(debug.frame().evaluate("gpu focus thread 0", "hover"));
    debug.finish();
    CHECK(debug.count_events("stopped") == 2);
}

// `./dev debuggers` runs this, with cuda-gdb 12.1 first on PATH.
TEST_CASE("a cuda-gdb that is too old for a dump is called that", "[.old-debugger]") {
    CHECK_THROWS_WITH(Core("global"), has("is too old") && has("12.4"));
}

TEST_CASE("core dump: registers that an assert has overwritten are marked") {
    Core debug("assert");
    CHECK(debug.frame(1).line == 31);
    CHECK(debug.frame(1).local("i") == "<overwritten by __assert_fail>");
    CHECK_THROWS_WITH(debug.frame(1).evaluate("i + 1"), has("'i' has no value: overwritten by __assert_fail."));
    CHECK(debug.frame(1).local("limit") == "133");
    debug.finish();
}

TEST_CASE("core dump: a full GPU is still one thread in the list") {
    Core debug("crowd-full-gpu");
    CHECK(debug.threads().size() == 1);
    CHECK(debug.console("gpu focus block 2111 thread 127") == "scatter block (2111,0,0) thread (127,0,0)");
    CHECK(debug.frame().line == 16);
    CHECK_THROWS_WITH(debug.console("gpu focus block 2112"), has("2112 of 8192: (0,0,0) to (2111,0,0)."));
    debug.finish();
}

TEST_CASE("core dump: attach opens one too, under any name") {
    need_cuda_gdb();
    const TemporaryFolder folder;
    const std::string name = folder / "my \"core\" é";
    write_text(name, read_text(unpack_core("hang", folder)));
    Debug debug;
    debug.request("attach", {{"coreFile", name}});
    debug.run_to_stop();
    CHECK(debug.frame().name == "wait_forever");
    debug.finish();
}

TEST_CASE("core dump: a gzipped one opens, and leaves no unpacked copy behind") {
    need_cuda_gdb();
    const TemporaryFolder folder;
    const TemporaryFolder temporary;
    const std::string core = unpack_core("global", folder);
    REQUIRE(run({"gzip", core}).exit_code == 0);
    const Outcome outcome =
        run({"env", "TMPDIR=" + temporary.path(), built("gpu-dap"), "triage", "--core", core + ".gz"});
    CHECK(outcome.exit_code == 3);
    CHECK_THAT(outcome.output, has("fault: " + core + ".gz") && has("block (3,0,0) thread 5"));
    CHECK(run({"find", temporary.path(), "-name", "*dump*"}).output.empty());
}

TEST_CASE("core dump: a damaged one, or plain gdb, is a launch error") {
    need_cuda_gdb();
    const TemporaryFolder folder;
    const std::string core = unpack_core("hang", folder);
    const std::string whole = read_text(core);
    write_text(folder / "cut", whole.substr(0, 5000));
    write_text(folder / "blank", whole.substr(0, 64) + std::string(whole.size() - 64, '\0'));
    write_text(folder / "cut.gz", run({"gzip", "--stdout", core}).output.substr(0, 5000));
    for (const auto& [path, cause] : {std::pair<std::string, std::string>{folder / "cut", "it has 5000 of its"},
                                      {folder / "blank", "Either the dump is damaged"},
                                      {folder / "cut.gz", "cut short or damaged"},
                                      {unpack_core("unfinished", folder), "without skip_constbank_memory"}}) {
        Debug damaged;
        CHECK_THROWS_WITH(damaged.launch({{"coreFile", path}}), has(cause));
        damaged.finish();
    }
    Debug plain;
    CHECK_THROWS_WITH(plain.launch({{"coreFile", core}, {"debugger", "gdb"}}), has("plain gdb"));
    plain.finish();
}

TEST_CASE("core: locals with remembered shapes are the same as those read afresh for a recording") {
    const auto walk = [](const Json& config) {
        Core debug("crowd", config);
        std::string seen;
        for (const char* thread : {"45", "0", "63", "44"}) {
            debug.console(std::string("gpu focus thread ") + thread);
            for (const Frame& frame : debug.stack()) seen += outline_of(frame.scope("Locals"));
        }
        debug.finish();
        return seen;
    };
    const TemporaryFolder folder;
    const std::string spared = walk(Json::object());
    CHECK_THAT(spared, has("*in") && has("{128, 128.5, 129, "));
    CHECK(spared == walk({{"record", folder / "run.rec"}}));
}

TEST_CASE("core dump: a restart from a live run onto one leaves nothing of that run behind") {
    need_cuda_gdb();
    const TemporaryFolder folder;
    Host debug("values", {{"debugger", "cuda-gdb"}});
    debug.run_to("square");
    debug.request("restart", {{"arguments", {{"coreFile", unpack_core("crowd", folder)}}}});
    CHECK(debug.wait_for_stop()["reason"] == "exception");
    CHECK_THAT(debug.console("break put"), has("crowd.cu"));
    CHECK(debug.stack().at(1).name == "put");
    debug.finish();
}

TEST_CASE("core dumps: a name in a kernel is never the host's variable") {
    Core debug("crowd", {{"setupCommands", {"add-symbol-file " + built("subject") + " -o 0x555555554000"}}});
    const Frame frame = debug.frame(2);
    for (const char* const use : {"calls", "calls == 0", "million[i]", "print calls", "gpu across calls"})
        CHECK_THROWS_WITH(frame.evaluate(use, "repl"), has("The kernel has no '") && has("is the host's"));
    CHECK(frame.evaluate("in[2] + culprit + blockIdx.x + warpSize").value == "336");
    debug.finish();
}

}  // namespace gpudap::test
