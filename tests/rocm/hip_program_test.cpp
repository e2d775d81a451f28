// Real gdb on a real HIP program, which finds no GPU and so never loads its kernels.
#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

/// Constructed: gdb that owns to one of rocgdb's commands, and talks before its first record.
std::string disguise_gdb(const TemporaryFolder& folder) {
    return folder.script("rocm/bin/hip-gdb", R"(echo 'Checking for working Python'
exec 3<&0
sed -u 's/command lane-info/command thread-info/; /-gdb-exit/q' <&3 | gdb "$@")");
}

std::string build_hip(const TemporaryFolder& folder, const std::string& name, const std::string& flag) {
    const Outcome built_program =
        run({need_program("hipcc"), "-w", "-std=c++17", flag, "-O0", "--offload-arch=gfx90a", "-I" + fixture("samples"),
             fixture("samples/hip/faults.hip"), "-o", folder / name});
    INFO(built_program.errors);
    REQUIRE(built_program.exit_code == 0);
    return folder / name;
}

}  // namespace

TEST_CASE("hip: the program is known for what it is, and a kernel's breakpoint does not stop in host code") {
    const TemporaryFolder folder;
    const std::string program = build_hip(folder, "faults", "-g");
    const std::string source = fixture("samples/faults.cu");
    disguise_gdb(folder);

    for (const bool has_rocgdb : {true, false}) {
        INFO(has_rocgdb);
        Debug debug;
        debug.launch({{"program", program},
                      {"args", "global"},
                      {"env", {{"ROCM_PATH", has_rocgdb ? folder / "rocm" : folder.path()}}}});
        const int start_of_main = mark(source, "race") + 3;
        const Json set = debug.break_at(source, {6, mark(source, "global"), mark(source, "race") + 2, start_of_main});
        for (const Json& breakpoint : {set[0], set[1], set[2]}) CHECK(breakpoint["verified"] == false);
        CHECK(debug.run_to_stop()["hitBreakpointIds"] == Json{4});
        CHECK(debug.frame().name == "main");
        CHECK(debug.threads().size() == 1);
        debug.run_to_exit();
        CHECK(debug.count_events("stopped") == 1);
        CHECK_THAT(debug.output("console"),
                   has(has_rocgdb ? "hip-gdb, because the program has HIP code" : "there is no rocgdb"));
        CHECK_THAT(
            debug.output("stderr"),
            has("found no code") && has(has_rocgdb ? "no kernel with code at this line was launched" : "Plain gdb"));
        debug.finish();
    }

    const Outcome checked = run({"env", "ROCM_PATH=" + folder / "rocm", built("gpu-dap"), "doctor", program});
    CHECK_THAT(checked.output, has("ok       rocgdb") && has("1 of its 1 code objects have debug information") &&
                                   has("built for gfx90a"));
    CHECK_THAT(run({built("gpu-dap"), "doctor", build_hip(folder, "plain", "-g0")}).output,
               has("problem  GPU code: 0 of its 1") && has("hipcc -g -O0"));
}

TEST_CASE("hip: host threads are known by what gdb prints as they start") {
    const TemporaryFolder folder;
    Host debug("threads", {{"debuggerPath", disguise_gdb(folder)}});
    debug.run_to("threaded");
    CHECK(debug.threads().size() >= 2);
    CHECK(debug.count_events("thread") == static_cast<int>(debug.threads().size()));
    CHECK_THAT(debug.output("console"), !has("[New Thread"));
    debug.finish();
}

TEST_CASE("hip: a log of rocgdb says which thread stopped, from the list that follows") {
    CHECK_THAT(
        replay(need_outside_data("gridlock-gfx1101.mi.txt"), false).output,
        has("Stop 1, breakpoint, in block (0,0,0) thread (0,0,0): vectorScaleKernel at gridlock_rocm_probe.cpp:62"));
}

}  // namespace gpudap::test
