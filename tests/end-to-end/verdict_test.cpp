// CI acts on what triage and replay conclude, so each conclusion must hold.
#include <csignal>

#include "end-to-end/sessions.hpp"
#include "support/triage.hpp"

namespace gpudap::test {
namespace {

/// Runs one of two ranks, as a launcher does that names no job.
void run_rank(const TemporaryFolder& folder, int index) {
    run({"env", "PMI_SIZE=2", "PMI_RANK=" + std::to_string(index), built("gpu-dap"), "triage", "--reports",
         folder.path(), "--", "true"});
}

/// With no GPU, this constructed debugger is gdb with each SIGSYS reworded as cuda-gdb words a failed call.
Json triage_failed_call(const std::string& failure, const std::string& exit_code) {
    const TemporaryFolder folder;
    const std::string debugger = folder.script(
        "debugger",
        need_cuda_gdb() +
            R"( -iex 'handle SIGSYS nopass' "$@" | sed -u 's/signal-name="SIGSYS",signal-meaning="[^"]*"/)" +
            R"(signal-name="CUDA API ERROR",signal-meaning="Cuda Runtime API error detected: )" + failure +
            R"((CUresult=2): out of memory"/')");
    return triage_report(
        {"--debugger-path", debugger, "--", "sh", "-c", "kill -SYS $$; kill -SYS $$; exit " + exit_code});
}

}  // namespace

TEST_CASE("verdict: a program that ends well only after the timeout is not clean") {
    const TemporaryFolder folder;
    // This debugger hides the program's id, so the interrupt is left to it. It loses that, and lets the program end.
    const std::string debugger = folder.script("debugger", R"(while IFS= read -r line; do
    case $line in *-exec-interrupt) touch )" + folder / "go" + R"( ;; *) printf '%s\n' "$line" ;; esac
done | )" + need_cuda_gdb() + R"( "$@" | sed -u '/^=thread-group-started/s/,pid=.*//')");
    const Json report = triage_report(
        {"--debugger-path", debugger, "--timeout", "0.2", "--", built("signals"), "until", folder / "go"});
    CHECK(report["exitCode"] == 0);
    CHECK(report["outcome"] == "hang");
}

TEST_CASE("verdict: the timeout counts from the program's start") {
    const TemporaryFolder folder;
    const std::string debugger = folder.script("debugger", R"(while IFS= read -r line; do
    case $line in *-exec-run) sleep 4 ;; esac; printf '%s\n' "$line"
done | gdb "$@")");
    CHECK(triage_report({"--debugger-path", debugger, "--timeout", "0.06m", "--", "true"})["outcome"] == "clean");
}

TEST_CASE("verdict: a merge refuses a rank that an earlier run left, though the launcher names no job") {
    const TemporaryFolder folder;
    for (const int index : {0, 1}) run_rank(folder, index);
    CHECK(run_triage({"--merge", folder.path()}).exit_code == 0);
    run_rank(folder, 0);
    CHECK_THAT(run_triage({"--merge", folder.path()}).errors, has("rank-1.json and") && has("not of one run"));
    run_rank(folder, 1);
    CHECK(run_triage({"--merge", folder.path()}).exit_code == 0);

    Json report = Json::parse(read_text(folder / "rank-0.json"));
    for (const char* time : {"started", "reported"}) report["rank"][time] = report["rank"][time].get<double>() - 3600;
    write_text(folder / "rank-0.json", report.dump());
    CHECK_THAT(run_triage({"--merge", folder.path()}).errors, has("rank-0.json and") && has("not of one run"));
}

TEST_CASE("verdict: a clean job's reports do not stand for a later run of one rank, or one that was refused") {
    const TemporaryFolder folder;
    const auto [size, option] = GENERATE(table<std::string, std::string>({{"1", "--grace=0"}, {"2", "--json"}}));
    for (const int index : {0, 1}) run_rank(folder, index);
    run({"env", "PMI_SIZE=" + size, "PMI_RANK=0", built("gpu-dap"), "triage", option, "--reports", folder.path(), "--",
         "false"});
    CHECK_THAT(run_triage({"--merge", folder.path()}).errors, has("not of one run"));
}

TEST_CASE("verdict: a failed allocation is a note, and a failed launch a fault") {
    const std::string allocation = "cudaMalloc returned cudaErrorMemoryAllocation";
    const Json survived = triage_failed_call(allocation, "0");
    INFO(survived.dump());
    CHECK(survived["outcome"] == "clean");
    REQUIRE(survived["notes"].size() == 2);
    CHECK_THAT(survived["notes"][0].get<std::string>(), has("cudaMalloc failed with cudaErrorMemoryAllocation"));
    CHECK(triage_failed_call(allocation, "1")["outcome"] == "failed");
    CHECK(triage_failed_call("cudaLaunchKernel returned cudaErrorMemoryAllocation", "0")["outcome"] == "fault");
}

TEST_CASE("verdict: an expectation holds the program's results, and lets its addresses differ") {
    const TemporaryFolder folder;
    write_text(folder / "a.cpp", R"(#include <cstdio>
#include <cstdlib>
int main(int, char** arguments) {
    struct { char quote; void* block; } held{'"', malloc(atoi(arguments[3]))};
    held.block = malloc(1);
    const char* text = arguments[2];
    puts(arguments[1]);
    fflush(stdout);
    return *(volatile int*)0;
})");
    const std::string program = compile(folder.path(), "a.cpp");
    const auto expect = [&](const char* printed, const char* held, const char* size, const char* flag) {
        run_triage({"--record", folder / "r.rec", "--", program, printed, held, size});
        return run({built("gpu-dap"), "replay", "--expect", folder / "e", flag, folder / "r.rec"}).exit_code;
    };
    REQUIRE(expect("sum 0x12345678", "process 1", "10", "--update") == 0);
    CHECK(expect("sum 0x12345678", "process 1", "5000", "--json") == 0);
    CHECK(expect("sum 0x12345679", "process 1", "10", "--json") == 1);
    CHECK(expect("sum 0x12345678", "process 2", "10", "--json") == 1);
}

TEST_CASE("verdict: an expectation holds a result that the user sees in hexadecimal") {
    const TemporaryFolder folder;
    write_text(folder / "a.cpp", R"(#include <cstdlib>
int main(int, char** arguments) {
    unsigned long sum = strtoul(arguments[1], nullptr, 16);
    void* block = malloc(atoi(arguments[2]));
    block = malloc(1);
    return *(volatile int*)0;
})");
    const std::string program = compile(folder.path(), "a.cpp");
    const auto expect = [&](const char* sum, const char* size, const char* flag) {
        Debug debug;
        debug.launch({{"program", program},
                      {"args", Json::array({sum, size})},
                      {"record", folder / "r.rec"},
                      {"setupCommands", {"set output-radix 16"}}});
        debug.run_to_stop();
        CHECK(debug.frame().local("sum") == std::string("0x") + sum);
        debug.finish();
        return run({built("gpu-dap"), "replay", "--expect", folder / "e", flag, folder / "r.rec"}).exit_code;
    };
    REQUIRE(expect("7fff12345678", "10", "--update") == 0);
    CHECK_THAT(read_text(folder / "e"), has("sum = 140733498807928"));
    CHECK(expect("7fff12345678", "5000", "--json") == 0);
    CHECK(expect("7fff12345679", "10", "--json") == 1);
}

TEST_CASE("triage: it tells of the session's warnings, and of nothing else in a clean run") {
    const TemporaryFolder folder;
    const std::string quiet = run_triage({"--", "true"}).errors;
    CHECK(quiet.substr(quiet.find('\n') + 1).empty());
    write_text(folder / "keys.json", R"({"envFile": "missing.env", "enviroment": {}})");
    CHECK_THAT(run({"env", "GPU_DAP_CONFIG=" + folder / "keys.json", built("gpu-dap"), "triage", "--", "true"}).errors,
               has("missing.env") && has("'enviroment'"));
}

TEST_CASE("triage: its errors name its own options, and a slip gets the nearest name") {
    CHECK_THAT(run_triage({"--core", "/no/core"}).output, has("Check --core."));
    CHECK_THAT(run_triage({"--record", "/no/r.rec", "--", "true"}).output, has("Change --record."));
    CHECK_THAT(run_triage({"--timout=5", "--", "true"}).errors, has("The nearest is '--timeout'"));
    CHECK_THAT(run_triage({"--timeout", "5x", "--", "true"}).errors, has("--timeout"));
    CHECK_THAT(run({built("gpu-dap"), "traige", "--", "true"}).errors, has("The nearest is 'triage'"));
    const Outcome slip = run({built("gpu-dap"), "replay", "--strikt", "r.rec"});
    CHECK_THAT(slip.errors, has("The nearest is '--strict'"));
    CHECK(slip.exit_code == 2);
}

}  // namespace gpudap::test
