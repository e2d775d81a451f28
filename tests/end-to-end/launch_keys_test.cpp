#include <filesystem>

#include "end-to-end/sessions.hpp"
#include "os/socket.hpp"

namespace gpudap::test {

TEST_CASE("launch keys: cppdbg's template works with only its type changed") {
    const TemporaryFolder folder;
    write_text(folder / ".env", "\xEF\xBB\xBF# made on Windows\r\nexport A='from file'\r\nB=overridden\r\n");
    Json config = Json::parse(R"json({
        "name": "(gdb) Launch", "type": "gpu-dap", "request": "launch", "args": ["echo", ">", "out.txt"],
        "stopAtEntry": true, "environment": [{"name": "B", "value": "from keys"}], "envFile": ".env",
        "MIMode": "gdb", "miDebuggerPath": "gdb", "miDebuggerArgs": "-nx", "additionalSOLibSearchPath": "/a;/b",
        "setupCommands": [
            {"description": "Pretty", "text": "-enable-pretty-printing", "ignoreFailures": true},
            {"text": "-gdb-set disassembly-flavor intel"}, {"text": "set $mine = 5"}]})json");
    config.update({{"program", built("subject")}, {"cwd", folder.path()}});
    Debug debug;
    debug.launch(config);
    CHECK(debug.run_to_stop()["reason"] == "entry");
    CHECK(debug.console("$mine") == "5");
    CHECK_THAT(debug.console("show disassembly-flavor"), has("intel"));
    CHECK_THAT(debug.console("show solib-search-path"), has("/a:/b"));
    CHECK(debug.run_to_exit() == 0);
    CHECK_THAT(read_text(folder / "out.txt"), has("env[A=from file]") && has("env[B=from keys]"));
    CHECK(debug.output("stderr").empty());
    debug.finish();
}

TEST_CASE("launch keys: Nsight's work, and its old log is left alone") {
    const TemporaryFolder folder;
    write_text(folder / "nsight.log", "[10:42:14.046 UTC] GDB command: 6");
    Debug debug;
    debug.launch({{"program", built("subject")},
                  {"args", "values"},
                  {"debuggerPath", need_cuda_gdb()},
                  {"stopAtEntry", true},
                  {"initCommands", {"set $mine = 6"}},
                  {"breakOnLaunch", true},
                  {"onAPIError", "stop"},
                  {"logFile", folder / "nsight.log"}});
    debug.run_to_stop();
    CHECK(debug.console("$mine") == "6");
    CHECK_THAT(debug.console("show cuda break_on_launch"), has("application"));
    CHECK_THAT(debug.console("show cuda api_failures"), has("stop"));
    CHECK_THAT(debug.output("stderr"), has("'logFile' has no effect"));
    CHECK(read_text(folder / "nsight.log").starts_with("[10:42"));
    debug.finish();
}

TEST_CASE("launch keys: defaults come from GPU_DAP_CONFIG, in the launch's env before the adapter's") {
    const TemporaryFolder folder;
    write_text(folder / "adapter.json", R"({"args": "exit 1"})");
    write_text(folder / "launch.json",
               "\xEF\xBB\xBF{ // for Qt Creator\r\n"
               R"("args": "echo", "env": {"A": "1", "B": "1",}, "stopOnEntyr": true,})");
    const Environment environment{{"GPU_DAP_CONFIG", folder / "adapter.json"}};
    Debug plain(Json::object(), environment);
    plain.launch({{"program", built("subject")}});
    plain.start();
    CHECK(plain.wait_for_exit() == 1);
    plain.finish();

    Debug debug(Json::object(), environment);
    CHECK_THROWS_WITH(debug.launch({{"program", built("subject")}, {"env", {"GPU_DAP_CONFIG=/gone.json"}}}),
                      has("/gone.json") && has("GPU_DAP_CONFIG"));
    CHECK_THROWS_WITH(debug.launch({{"program", built("subject")}, {"env", {"GPU_DAP_CONFIG=" + subject_source()}}}),
                      has("subject.cpp is not JSON"));
    debug.launch({{"program", built("subject")},
                  {"env", {"GPU_DAP_CONFIG=" + folder / "launch.json", "B=2"}},
                  {"record", folder / "run.rec"}});
    debug.start();
    CHECK(debug.wait_for_exit() == 0);
    CHECK_THAT(debug.output(), has("env[A=1]") && has("env[B=2]"));
    CHECK(
        debug.output("stderr") ==
        "The launch key 'stopOnEntyr' is not supported, and has no effect. The nearest known one is 'stopOnEntry'.\n");
    debug.finish();
    std::filesystem::remove(folder / "launch.json");
    check_strict(folder / "run.rec");
}

TEST_CASE("launch keys: streams are joined and appended to, with a debugger or without") {
    const TemporaryFolder folder;
    write_text(folder / "in.txt", "Q");
    const std::string script = "cat; echo E >&2";
    for (const bool no_debug : {false, true}) {
        for (const Json& arguments : {Json("-c '" + script + "' <in.txt >>out.txt 2>&1"),
                                      Json::array({"-c", script, "<in.txt", "&>>", "out.txt"})}) {
            Debug debug;
            debug.launch({{"program", "/bin/sh"}, {"cwd", folder.path()}, {"args", arguments}, {"noDebug", no_debug}});
            debug.start();
            CHECK(debug.wait_for_exit() == 0);
            debug.finish();
        }
    }
    CHECK(read_text(folder / "out.txt") == "QE\nQE\nQE\nQE\n");
}

TEST_CASE("launch keys: an envFile can remove a variable, and env can bring it back") {
    const TemporaryFolder folder;
    write_text(folder / ".env", "unset GONE BACK\n");
    Debug debug(Json::object(), {{"GONE", "1"}, {"BACK", "1"}});
    debug.launch({{"program", built("subject")}, {"args", "echo"}, {"envFile", folder / ".env"}, {"env", {"BACK=2"}}});
    debug.start();
    CHECK(debug.wait_for_exit() == 0);
    CHECK_THAT(debug.output(), has("env[BACK=2]") && !has("env[GONE="));
    debug.finish();
}

TEST_CASE("launch keys: setup commands see the environment, except what would break the debugger") {
    const TemporaryFolder folder;
    write_text(folder / "tools/given.py",
               "import gdb, os\ngdb.execute('set $given = %d' % len(os.environ['TOKEN']))\n");
    write_text(folder / "own/inherited.py", "");
    write_text(folder / ".env", "TOKEN=hunter22\n");
    Debug debug(Json::object(), {{"PYTHONPATH", folder / "own"}});
    debug.launch(
        {{"program", built("subject")},
         {"args", "echo"},
         {"cwd", folder.path()},
         {"envFile", ".env"},
         {"env", {{"PYTHONPATH", "tools"}, {"PYTHONHOME", "/nowhere"}, {"LD_LIBRARY_PATH", "/nowhere"}}},
         {"setupCommands", {"python import given, inherited, os; assert '/nowhere' not in os.environ.values()"}},
         {"stopOnEntry", true},
         {"record", folder / "run.rec"}});
    debug.run_to_stop();
    CHECK(debug.console("$given") == "8");
    CHECK_THAT(read_text(folder / "run.rec"), !has("hunter22"));
    CHECK(debug.run_to_exit() == 0);
    CHECK_THAT(debug.output(), has("env[PYTHONPATH=tools]") && has("env[PYTHONHOME=/nowhere]"));
    debug.finish();
}

TEST_CASE("launch keys: a setup command that fails or would swallow the next stops the launch, unless it may fail") {
    CHECK_THROWS_WITH(Host("values", {{"setupCommands", {"nonsense"}}}),
                      has("'nonsense' failed: Undefined command") && has("ignoreFailures"));
    CHECK_THROWS_WITH(Host("values", {{"setupCommands", {"python"}}}), has("several lines"));
    CHECK_THROWS_WITH(Host("values", {{"setupCommands", {"-gdb-version\n-gdb-exit"}}}), has("one line"));
    Host debug("values", {{"preRunCommands", {"settings set target.x 1", "break square"}}});
    debug.break_at({});
    debug.run_to_stop();
    CHECK(debug.frame().name == "square");
    CHECK_THAT(debug.output("console"), has("'settings set target.x 1' failed"));
    debug.finish();
}

TEST_CASE("launch keys: a debuginfod server that never answers does not hold up the launch") {
    const Descriptor silent = os::listen_on_loopback(0);
    Debug debug(Json::object(), {{"DEBUGINFOD_URLS", "http://127.0.0.1:" + std::to_string(os::port_of(silent))}});
    debug.launch({{"program", built("subject")}, {"debuggerArgs", {"-nx", "-iex", "set debuginfod enabled on"}}});
    debug.start();
    CHECK(debug.wait_for_exit() == 0);
    debug.finish();
}

TEST_CASE("launch keys: a Python script runs under its interpreter, and stops in a library that it loads") {
    need_program("python3");
    const TemporaryFolder folder;
    write_text(folder / "work.cpp", "extern \"C\" int work(int n) {\n    return n + 1;\n}\n");
    const std::string library = compile(folder.path(), "work.cpp", "-shared -fPIC");
    write_text(folder / "main.py", "import ctypes, sys\nprint(ctypes.CDLL(sys.argv[1]).work(41))\n");
    Debug debug;
    debug.launch({{"program", folder / "main.py"}, {"args", {library}}});
    debug.break_at(folder / "work.cpp", {2});
    debug.run_to_stop();
    CHECK(debug.frame().local("n") == "41");
    CHECK(debug.run_to_exit() == 0);
    CHECK(debug.output() == "42\n");
    debug.finish();
}

}  // namespace gpudap::test
