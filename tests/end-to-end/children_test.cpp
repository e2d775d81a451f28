// The workers load a constructed driver, and run under plain gdb. tests/on-gpu/jobs_test.cpp has the real thing.
#include <csignal>
#include <set>

#include "end-to-end/ordinary_user.hpp"
#include "end-to-end/sessions.hpp"
#include "support/background.hpp"
#include "support/triage.hpp"

namespace gpudap::test {
namespace {

std::string worker(const std::string& deed) {
    return built("worker") + " " + built("stand-in/libcuda.so") + " " + deed;
}

std::string worker_source() {
    return fixture("host/worker.cpp");
}

Json triage_line(const std::string& line, std::vector<std::string> options = {}) {
    options.insert(options.end(), {"--debugger-path", "gdb", "--", "sh", "-c", line});
    return triage_report(options);
}

std::string four_ranks(const std::string& deed) {
    std::string line;
    for (const std::string& word : mpirun(4)) line += word + " ";
    return line + worker(deed);
}

Json two_workers(const std::string& deed) {
    return {{"program", "sh"},
            {"debugger", "gdb"},
            {"args",
             {"-c", "export WORLD_SIZE=2 LOCAL_RANK=0; for n in 0 1; do RANK=$n " + worker(deed) + " & done; wait"}}};
}

const Json with_child_sessions = {{"supportsStartDebuggingRequest", true}};

}  // namespace

TEST_CASE("children: a worker's fault is found however it was started, though its parent exits with 0") {
    const TemporaryFolder folder;
    write_text(folder / "pool.py",
               "import multiprocessing, subprocess, sys\n"
               "if __name__ == '__main__':\n"
               "    multiprocessing.get_context('spawn').Process(target=subprocess.run, args=(sys.argv[1:],), "
               "kwargs={'env': {}}).start()\n");
    const std::string launcher =
        GENERATE(as<std::string>(), "", "env -i ", "timeout 60 setsid -w ", R"(python3 "${0%/*}/pool.py" )");
    const Json report = triage_report(
        {"--debugger-path", "gdb", "--", folder.script("run=1.sh", launcher + worker("crash") + "; true")});
    INFO(launcher << report.dump(1));
    CHECK(report["status"] == 3);
    CHECK_THAT(report.value("process", ""), has("worker "));
    CHECK(report.at("findings").at(0)["line"] == mark(worker_source(), "crash"));
}

TEST_CASE("children: a user who is not root finds the fault of a test under ctest") {
    const OrdinaryUser user;
    const std::string test = "add_test(one " + user.copy("worker") + " " + user.copy("stand-in/libcuda.so") + " crash)";
    const Outcome outcome = run(user.running({user.copy("gpu-dap"), "triage", "--debugger-path", "gdb", "--", "sh",
                                              "-c", R"(echo "$0" >CTestTestfile.cmake; ctest; true)", test}));
    CHECK(outcome.exit_code == 3);
    CHECK_THAT(outcome.output, has("worker.cpp:" + std::to_string(mark(worker_source(), "crash"))));
}

TEST_CASE("children: one that is forked after the driver has loaded gets a debugger too") {
    const Json report = triage_line(worker("fork") + "; true", {"--grace", "0"});
    CHECK(report["status"] == 3);
    CHECK(report["findings"][0]["line"] == mark(worker_source(), "crash"));
}

TEST_CASE("children: a process that a daemon starts with the job's environment is part of the job") {
    const TemporaryFolder folder;
    const std::string order = folder / "order";
    REQUIRE(run({"mkfifo", order}).exit_code == 0);
    const Background daemon({"/bin/sh", "-c", "env $(cat " + order + ") " + worker("crash")});
    const Json report = triage_line("echo LD_AUDIT=$LD_AUDIT GPU_DAP_JOB=$GPU_DAP_JOB >" + order + "; sleep 60");
    CHECK(report["status"] == 3);
    CHECK(report.at("findings").at(0)["line"] == mark(worker_source(), "crash"));
}

TEST_CASE("children: a worker's recording from a GPU has its fault and its Python") {
    const Json report = triage_report({"--replay", fixture("recordings/job-worker.rec")});
    CHECK_THAT(report["findings"].dump(), has("plug.cu:4") && has("null pointer") && has("The host has run on"));
    CHECK_THAT(report["stacks"].dump(), has("work (the host may have run on since the launch)"));
}

TEST_CASE("children: a crash with no GPU is a fault, and other signals and exit codes are the parent's affair") {
    const Json crash = triage_line("sh -c 'kill -SEGV $$'; true");
    CHECK(crash["status"] == 3);
    CHECK_THAT(crash.value("summary", ""), has("SIGSEGV") && has("(sh)"));
    for (const std::string& python : pythons()) {
        INFO(python);
        CHECK(triage_line(python + " -c 'import os; os.system(\"kill -ABRT $$\")'")["status"] == 3);
    }
    CHECK(triage_line("sh -c 'kill -SEGV $$'; true", {"--ignore-children"})["status"] == 0);

    const Json killed = triage_line("sh -c 'kill -KILL $$'; yes | head -1; true");
    CHECK(killed["status"] == 0);
    CHECK_THAT(killed["notes"].dump(), has("SIGKILL") && !has("SIGPIPE"));

    const Json ended =
        triage_line(worker("exit") + "; " + worker("hang") + " | (read line; pkill -TERM -x -P $$ worker); true");
    CHECK(ended["status"] == 0);
    CHECK_THAT(ended["groups"].dump(), has("exited with code 7") && has("ended by SIGTERM"));
}

TEST_CASE("children: a run with a GPU process that no debugger has watched is not clean") {
    const Json unseen =
        triage_line("env -u LD_AUDIT " + worker("hang") + " | (read line; sleep 2; pkill -x -P $$ worker); true");
    CHECK(unseen["status"] == 5);
    CHECK_THAT(unseen.value("summary", ""), has("No debugger watches") && has("LD_AUDIT"));

    // This srun is constructed, and starts nothing.
    const TemporaryFolder folder;
    const Json elsewhere = triage_line(folder.script("srun", "sleep 2; true") + "; true");
    CHECK(elsewhere["status"] == 5);
    CHECK_THAT(elsewhere.value("summary", ""), has("other nodes"));

    const Json under_gdb = triage_report({"--", built("worker"), built("stand-in/libcuda.so"), "ok"});
    CHECK(under_gdb["status"] == 5);
    CHECK_THAT(under_gdb.value("summary", ""), has("plain gdb") && has("--debugger-path"));
}

TEST_CASE("children: the ranks of an MPI job are grouped, with the one that faults first, and each is recorded") {
    const TemporaryFolder folder;
    const Json report = triage_line(four_ranks("crash 1"), {"--record", folder / "run.rec"});
    CHECK(report["status"] == 3);
    CHECK(report["process"] == "rank 1");
    CHECK(report["rankCount"] == 4);
    CHECK(report["groups"][0]["ranks"] == Json::parse("[[1, 1]]"));
    CHECK(report["groups"][1]["name"] == "ranks 0, 2-3");
    CHECK(triage_report({"--replay", folder / "run-1.rec"})["findings"] == report["findings"]);
    for (const char* const recording : {"run.rec", "run-0.rec", "run-1.rec"})
        CHECK(run({built("gpu-dap"), "replay", "--strict", folder / recording}).errors.empty());
}

TEST_CASE("children: a hang names the odd one out") {
    const Json report = triage_line(four_ranks("hang 2"), {"--timeout", "6"});
    CHECK(report["status"] == 4);
    CHECK_THAT(report.value("summary", ""),
               has("The odd one out: rank 2 is in no kernel, with the host at worker.cpp:" +
                   std::to_string(mark(worker_source(), "hang")) + "; ranks 0-1, 3 are"));
}

TEST_CASE("children: under srun, a merge gives the ranks that each task's own launcher has made") {
    const TemporaryFolder folder;
    for (const std::string task : {"0", "1"}) {
        const std::string ranks = task == "0" ? "0 1" : "2 3";
        run({"env", "SLURM_JOB_ID=5", "SLURM_STEP_NUM_TASKS=2", "SLURM_PROCID=" + task, built("gpu-dap"), "triage",
             "--reports", folder.path(), "--grace", "3", "--debugger-path", "gdb", "--", "sh", "-c",
             "for n in " + ranks + "; do WORLD_SIZE=4 LOCAL_RANK=0 RANK=$n " + worker("crash 3") + "; done"});
    }
    const Json job = triage_report({"--merge", folder.path()});
    CHECK(job["status"] == 3);
    CHECK(job["rankCount"] == 4);
    CHECK(job["groups"][0]["name"] == "rank 3");
    CHECK(job["groups"][1]["ranks"] == Json::parse("[[0, 2]]"));
}

TEST_CASE("children: ranks that are scripts are merged by how their workers ended") {
    const TemporaryFolder folder;
    for (const std::string rank : {"0", "1"}) {
        run({"env", "PMI_SIZE=2", "PMI_RANK=" + rank, built("gpu-dap"), "triage", "--reports", folder.path(), "--grace",
             "0", "--timeout", "2", "--debugger-path", "gdb", "--", "sh", "-c", worker("hang") + "; true"});
    }
    const Json job = triage_report({"--merge", folder.path()});
    CHECK(job["status"] == 4);
    CHECK(job["groups"].size() == 1);
}

TEST_CASE("children: each worker is a session of its own, with the user's breakpoints") {
    Debug parent(with_child_sessions);
    parent.launch(two_workers("ok"));
    parent.start();
    std::set<std::string> seen;
    for (int count = 0; count < 2; ++count) {
        const Json request = parent.answer_request("startDebugging", true);
        Debug child;
        child.request(request["request"], request["configuration"]);
        child.break_at(worker_source(), {mark(worker_source(), "work")});
        child.run_to_stop();
        seen.insert(request["configuration"].value("name", "").substr(0, 6) + " has " + child.frame().local("rank"));
        CHECK(child.run_to_exit() == 0);
        child.finish();
    }
    CHECK(seen == std::set<std::string>{"rank 0 has 0", "rank 1 has 1"});
    CHECK(parent.wait_for_exit() == 0);
    parent.finish();
}

TEST_CASE("children: the end of the job's session ends that of a worker which stands at a breakpoint") {
    Debug parent(with_child_sessions);
    parent.launch(two_workers("ok"));
    parent.start();
    const Json request = parent.answer_request("startDebugging", true);
    Debug child;
    child.request(request["request"], request["configuration"]);
    child.break_at(worker_source(), {mark(worker_source(), "work")});
    child.run_to_stop();
    // This is how VS Code stops a session.
    parent.request("terminate");
    parent.wait_for_exit();
    parent.request("disconnect", {{"terminateDebuggee", false}});
    CHECK(child.wait_for_exit() == 137);
    child.finish();
}

TEST_CASE("children: a client that has no child sessions, or refuses them, gets each stop in turn") {
    const bool refuses = GENERATE(false, true);
    Debug debug(refuses ? with_child_sessions : Json::object());
    debug.launch(two_workers("ok"));
    debug.break_at(worker_source(), {mark(worker_source(), "work")});
    debug.start();
    for (int count = 0; refuses && count < 2; ++count) debug.answer_request("startDebugging", false);
    debug.wait_for_stop();
    const std::string first = debug.frame().local("rank");
    const std::string second = first == "0" ? "1" : "0";
    debug.wait_for_output("console", "There is also a stop (breakpoint) in rank " + second);
    CHECK(debug.move("next")["reason"] == "step");
    CHECK(debug.frame().local("rank") == first);
    CHECK(debug.move("continue")["reason"] == "breakpoint");
    CHECK(debug.frame().local("rank") == second);
    CHECK(debug.run_to_exit() == 0);
    CHECK_THAT(debug.output("stderr"), !has("found no code"));
    debug.finish();
}

TEST_CASE("children: a pause reaches the workers, and nothing stays when the session ends or the adapter dies") {
    const bool is_held = GENERATE(false, true);
    Debug debug(is_held ? with_child_sessions : Json::object());
    debug.launch(two_workers("hang"));
    debug.start();
    if (is_held) {
        for (int count = 0; count < 2; ++count) debug.answer_request("startDebugging", true);
    } else {
        for (const char* const line : {"rank 0 works", "rank 1 works"}) debug.wait_for_output("stdout", line);
        debug.request("pause", {{"threadId", 1}});
        debug.wait_for_stop();
        CHECK(debug.frame(1).line == mark(worker_source(), "hang"));
    }
    const std::vector<pid_t> all = os::descendants_of(debug.pid());
    if (is_held) ::kill(debug.pid(), SIGKILL);
    if (!is_held) debug.finish();
    CHECK(survivors_of(all) == nobody);
}

TEST_CASE("children: a breakpoint that only an unfollowed child reaches says so") {
    Debug debug;
    Json config = two_workers("ok");
    config["followChildren"] = false;
    debug.launch(config);
    debug.break_at(worker_source(), {mark(worker_source(), "work")});
    debug.start();
    CHECK(debug.wait_for_exit() == 0);
    CHECK_THAT(debug.output("console"), has("was not reached in this process") && has("'followChildren'"));
    debug.finish();
}

TEST_CASE("children: with detach-on-fork off, a child's exit does not end the session") {
    Debug debug;
    debug.launch({{"program", "sh"},
                  {"args", {"-c", "(exit 3); exit 5"}},
                  {"debugger", "gdb"},
                  {"setupCommands", {"set detach-on-fork off", "set schedule-multiple on"}}});
    debug.start();
    CHECK(debug.wait_for_exit() == 5);
    CHECK(debug.count_events("stopped") == 0);
    debug.finish();
}

TEST_CASE("children: the follower works with no cache to write to, and leaves a plain job's output alone") {
    const Outcome outcome = run({"env", "XDG_CACHE_HOME=/proc/none", built("gpu-dap"), "triage", "--debugger-path",
                                 "gdb", "--", "sh", "-c", "echo $(echo one | tr o O); " + worker("crash") + "; true"});
    CHECK(outcome.exit_code == 3);
    CHECK_THAT(outcome.errors, has("\nOne\n") && !has("ld.so"));
}

TEST_CASE("children: a program whose library has much static thread-local data starts, with its own environment") {
    const TemporaryFolder folder;
    write_text(folder / "large.c", "__thread char data[100000]; int first(void) { return data[0]; }");
    write_text(
        folder / "main.c",
        "#include <stdio.h>\n#include <stdlib.h>\nextern __thread char data[]; int first(void);\n"
        "int main(int count, char** words) { printf(\"%s %d %s\\n\", words[1], READ, getenv(\"GLIBC_TUNABLES\")); }");
    const auto [model, read] =
        GENERATE(table<std::string, std::string>({{"initial-exec", "first()"}, {"global-dynamic", "data[0]"}}));
    REQUIRE(run({"gcc", "-shared", "-fPIC", "-ftls-model=" + model, folder / "large.c", "-o", folder / "liblarge.so"})
                .exit_code == 0);
    REQUIRE(
        run({"gcc", "-DREAD=" + read, folder / "main.c", folder / "liblarge.so", "-o", folder / "main"}).exit_code ==
        0);
    CHECK(triage_report({"--", folder / "main", "a b"})["output"] == "a b 0 (null)\n");
    CHECK(triage_line("GLIBC_TUNABLES=glibc.malloc.check=0 " + (folder / "main") + " c; true")["output"] ==
          "c 0 glibc.malloc.check=0\n");
}

TEST_CASE("children: --dumps reports on the dumps of its own run, under their ranks") {
    need_cuda_gdb();
    const TemporaryFolder folder;
    // The driver is constructed: the rank puts a real dump where the real driver would, and aborts.
    const std::string rank =
        folder.script("rank.sh", "[ $RANK = 1 ] && cp '" + unpack_core("global", folder) +
                                     "' \"${CUDA_COREDUMP_FILE%\\%p}$$\"\nexec " + worker("crash 1"));
    const auto triage_dumps = [&folder](const std::string& line) {
        return triage_report({"--dumps", folder / "dumps", "--", "sh", "-c", line});
    };
    const Json report = triage_dumps("for n in 0 1; do WORLD_SIZE=2 LOCAL_RANK=0 RANK=$n " + rank + "; done; true");
    CHECK(report["status"] == 3);
    CHECK(report["groups"].size() == 1);
    CHECK_THAT(report.value("summary", ""), has("In rank 1: ") && has("faults.cu:9"));
    CHECK(triage_dumps(worker("ok"))["status"] == 0);
    CHECK(triage_report({"--core", folder / "dumps"})["findings"] == report["findings"]);
}

TEST_CASE("children: several dumps are grouped") {
    need_cuda_gdb();
    const TemporaryFolder folder;
    const Json report = triage_report({"--core", unpack_core("hang-spin", folder), unpack_core("shared", folder),
                                       unpack_core("shared-lineinfo", folder)});
    CHECK(report["status"] == 3);
    REQUIRE(report["groups"].size() == 2);
    CHECK(report["groups"][0]["others"] == Json{"shared.cudacore", "shared-lineinfo.cudacore"});
    const TemporaryFolder empty;
    CHECK_THAT(run_triage({"--core", empty.path()}).errors, has("There is no core dump in"));
}

}  // namespace gpudap::test
