#include "support/triage.hpp"

#include <csignal>

#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

/// What another parser than ours makes of a JUnit file.
std::string read_junit(const std::string& path) {
    const Outcome parsed = run({need_program("python3"), "-c", R"(
import sys, xml.etree.ElementTree as tree
for node in tree.parse(sys.argv[1]).iter(): print(node.tag, *node.attrib.values(), (node.text or "").strip()))",
                                path});
    return parsed.output + parsed.errors;
}

}  // namespace

TEST_CASE("triage: a core dump gives its diagnosis, stack, locals and thread locations, in each form") {
    need_cuda_gdb();
    const TemporaryFolder folder;
    const std::string core = unpack_core("crowd", folder);
    const Outcome text = run_triage({"--core", core, "--junit", folder / "report.xml"});
    CHECK(text.exit_code == 3);
    CHECK_THAT(text.output, has("fault: " + core) && has("block (2,0,0) thread 45") &&
                                has("#1 put at /src/samples/crowd.cu:6\n") && has("slot = 68719476736") &&
                                has("4 blocks resident"));
    CHECK_THAT(read_junit(folder / "report.xml"),
               has("testsuite gpu-dap triage 1 1 0") && has("failure A write of 4 bytes") && has("slot = 68719476736"));

    const Json report = triage_report({"--core", unpack_core("global", folder)});
    CHECK(report["format"] == "gpu-dap-triage");
    CHECK(report["version"] == 1);
    CHECK(report["findings"][0]["line"] == 9);
    CHECK(report["findings"][0]["thread"]["block"] == Json{3, 0, 0});
    CHECK(report["findings"][0]["culprits"] == Json{{5, 5}});
}

TEST_CASE("triage: the core dump of a hang shows the thread that the others wait for") {
    need_cuda_gdb();
    const TemporaryFolder folder;
    const Json report = triage_report({"--core", unpack_core("hang", folder)});
    CHECK(report["status"] == 4);
    CHECK_THAT(report["stacks"][0]["thread"].get<std::string>(), has("block (0,0,0) thread (33,0,0)"));
    CHECK(report["stacks"][0]["frames"][0]["line"] == 37);
}

TEST_CASE("triage: a hang that a failed command kept it from seeing is not denied") {
    need_cuda_gdb();
    const std::string broken =
        GENERATE("s/-data-disassemble/-no-such-command/", "s/-data-disassemble .*/-list-features/",
                 "s/-cuda-info-threads/-no-such-command/", "s/-cuda-info-kernels/-no-such-command/");
    INFO(broken);
    const TemporaryFolder folder;
    const std::string debugger = folder.script("debugger", "sed -u '" + broken + R"(' | cuda-gdb "$@")");
    const Json report = triage_report({"--debugger-path", debugger, "--core", unpack_core("hang", folder)});
    CHECK(report["status"] == 5);
    CHECK_THAT(report.value("summary", ""), has("could not be examined") && !has("no thread"));
    CHECK_THAT(report["notes"][0].get<std::string>(), has("no-such-command") || has("cannot disassemble"));
}

TEST_CASE("triage: the exit code tells clean, failed, tool error, fault and hang apart") {
    const std::string subject = built("subject");
    const Outcome clean = run_triage({"--", subject, "values"});
    CHECK(clean.exit_code == 0);
    CHECK_THAT(clean.output, has("shows only under --sanitizer memcheck") && !has("result "));
    CHECK_THAT(clean.errors, has("result "));

    const Json failed = triage_report({"--", subject, "exit", "3"});
    CHECK(failed["status"] == 1);
    CHECK(failed["exitCode"] == 3);

    const Json missing = triage_report({"--", subject + "-missing"});
    CHECK(missing["status"] == 2);
    CHECK_THAT(missing["summary"].get<std::string>(), has("there is no such file"));
    CHECK(run_triage({"--debugger-path", "/bin/false", "--", subject}).exit_code == 2);
    CHECK_THAT(run_triage({}).errors, has("There is nothing to triage"));
    CHECK_THAT(run_triage({subject, "--json"}).errors, has("Put '--' before the program"));

    const Json crash = triage_report({"--", subject, "crash"});
    CHECK(crash["status"] == 3);
    CHECK(crash["findings"][0]["kind"] == "signal");
    CHECK(crash["findings"][0]["function"] == "main");

    const Outcome hang = run_triage({"--timeout", "3", "--", subject, "spin"});
    CHECK(hang.exit_code == 4);
    CHECK_THAT(hang.output, has("still running at the timeout") && has("spin at " + subject_source()));
}

TEST_CASE("triage: the program gets its arguments, input and signals unchanged") {
    const TemporaryFolder folder;
    const std::string script =
        R"(trap 'echo caught' USR1; kill -USR1 $$; read line; printf '%s|' "$line" "$@" >"$0"; printf '\33[1m<&\377'; exit 1)";
    const Outcome outcome =
        run({"sh", "-c", R"(echo typed | "$@")", "sh", built("gpu-dap"), "triage", "--junit", folder / "report.xml",
             "--", "sh", "-c", script, folder / "seen", "<", "--json", "$HOME 'a'", "\xff", "", "[a,b]"});
    CHECK(outcome.exit_code == 1);
    CHECK(read_text(folder / "seen") == "typed|<|--json|$HOME 'a'|\xff||[a,b]|");
    CHECK_THAT(read_junit(folder / "report.xml"), has("system-out caught\n\\x1b[1m<&"));
    CHECK_THAT(run_triage({"--junit", folder / "seen", "--", "true"}).errors, has("is not a JUnit report"));
    CHECK_THAT(run_triage({"--junit", folder / "no/file", "--", "true"}).errors, has("Cannot write") && !has("Using"));
}

TEST_CASE("triage: a process is looked at and lives on, and an interrupted run still reports") {
    Background program({built("subject"), "spin"});
    program.wait_for("spinning");
    const Json look = triage_report({"--pid", std::to_string(program.pid())});
    CHECK(look["status"] == 5);
    CHECK_THAT(look.value("summary", ""), has("cannot see the GPU") && !has("barrier"));
    CHECK_THAT(look["stacks"].dump(), has(R"("function":"spin")"));
    CHECK(triage_report({"--pid", std::to_string(program.pid()), "--timeout", "0.5"})["status"] == 4);
    CHECK_FALSE(program.has_ended());

    Background interrupted({built("gpu-dap"), "triage", "--", built("subject"), "spin"});
    interrupted.wait_for("spinning");
    const std::vector<pid_t> processes = os::descendants_of(interrupted.pid());
    ::kill(interrupted.pid(), SIGTERM);
    CHECK_THAT(interrupted.wait_for("main at"), has("The run was interrupted."));
    CHECK(survivors_of(processes) == nobody);
}

TEST_CASE("triage: a recorded run gives the same report again, and replay writes JSON and JUnit") {
    const TemporaryFolder folder;
    const Json live = triage_report({"--record", folder / "run.rec", "--", built("subject"), "crash"});
    const Json again = triage_report({"--replay", folder / "run.rec"});
    CHECK(again["status"] == 3);
    CHECK(again["stacks"] == live["stacks"]);

    const Outcome both = run({built("gpu-dap"), "replay", "--strict", "--json", "--junit", folder / "report.xml",
                              folder / "run.rec", folder / "none"});
    CHECK(both.exit_code == 2);
    CHECK(Json::parse(both.output)["files"][0]["result"] == "passed");
    CHECK_THAT(read_junit(folder / "report.xml"), has("testsuite gpu-dap replay 2 0 1") && has("error Cannot read"));
}

TEST_CASE("triage: under Open MPI each rank reports, and those that failed alike are merged") {
    need_program("mpirun");
    const TemporaryFolder folder;
    const std::string source = fixture("host/ranks.c");
    REQUIRE(run({need_program("mpicc"), "-g", source, "-o", folder / "ranks"}).exit_code == 0);
    const auto run_job = [&folder](int ranks, const std::vector<std::string>& rest) {
        std::vector<std::string> command = mpirun(ranks);
        command.insert(command.end(), {built("gpu-dap"), "triage", "--reports", folder / "reports"});
        command.insert(command.end(), rest.begin(), rest.end());
        return run(command);
    };
    CHECK(run_job(4, {"--timeout", "15", "--grace", "60", "--", folder / "ranks", "crash"}).exit_code != 0);
    const Outcome merged = run_triage({"--merge", folder / "reports", "--junit", folder / "report.xml"});
    CHECK(merged.exit_code == 3);
    const std::size_t second = merged.output.find("== ranks 0, 2 of 4, as in rank 0\nhang");
    INFO(merged.output);
    REQUIRE(second != std::string::npos);
    CHECK_THAT(merged.output.substr(0, second),
               has("== ranks 1, 3 of 4") && has("ranks.c:" + std::to_string(mark(source, "crash"))));
    CHECK_THAT(merged.output.substr(second), has("ranks.c:" + std::to_string(mark(source, "barrier"))));
    CHECK_THAT(read_junit(folder / "report.xml"), has("testsuite gpu-dap triage 2 2 0"));

    CHECK(run_job(2, {"--", folder / "ranks"}).exit_code == 0);
    CHECK_THAT(run_triage({"--merge", folder / "reports"}).errors, has("are not of one run"));
    const Json clean = triage_report({"--merge", folder / "reports/rank-0.json", folder / "reports/rank-1.json"});
    CHECK(clean["status"] == 0);
    CHECK(clean["groups"][0]["ranks"] == Json{{0, 1}});
    CHECK(triage_report({"--merge", folder / "reports/rank-0.json"})["outcome"] == "inconclusive");
}

TEST_CASE("triage: Slurm's ranks are known by its variables, and a report that is not one is refused") {
    const TemporaryFolder folder;
    const Outcome rank =
        run({"env", "SLURM_PROCID=1", "SLURM_STEP_NUM_TASKS=2", "SLURM_JOB_ID=7", "SLURM_STEP_ID=0", built("gpu-dap"),
             "triage", "--reports", folder.path(), "--grace", "0", "--", built("subject"), "crash"});
    CHECK_THAT(rank.output, has("rank 1: fault: The program received SIGSEGV"));
    Json report = Json::parse(read_text(folder / "rank-1.json"));
    CHECK(report["rank"]["job"] == "7.0");

    report["version"] = 2;
    for (const auto& [content, complaint] : {std::pair<std::string, std::string>{report.dump(), "Upgrade gpu-dap"},
                                             {"{\"a\"", "is not a report"},
                                             {"[]", "is not a report"}}) {
        write_text(folder / "rank-1.json", content);
        const Outcome merged = run_triage({"--merge", folder.path()});
        CHECK(merged.exit_code == 2);
        CHECK_THAT(merged.errors, has("rank-1.json") && has(complaint));
    }
}

TEST_CASE("triage: reports of format 1 still merge") {
    const Json job = triage_report({"--merge", fixture("reports/format-1")});
    CHECK(job["status"] == 3);
    CHECK(job["groups"][0]["ranks"] == Json{{0, 1}});
    CHECK(job["groups"][0]["report"]["findings"][0]["line"] == 9);
    CHECK(job["groups"][1]["report"]["outcome"] == "hang");
    CHECK(job["groups"][2]["report"]["outcome"] == "clean");
}

}  // namespace gpudap::test
