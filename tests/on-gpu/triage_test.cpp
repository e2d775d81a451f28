// `gpu-dap triage` and `doctor`, sanitizers, and breakpoints that find no code.
#include "support/triage.hpp"

#include <chrono>
#include <thread>

#include "on-gpu/gpu_run.hpp"
#include "on-gpu/triage_scenario.hpp"
#include "support/background.hpp"

namespace gpudap::test {
namespace {

Json triage_mode(const std::string& scenario, const std::string& sample, const std::string& mode,
                 const std::string& on_api_error = "stop", int timeout = 0) {
    return triage_scenario(scenario, sample, {{"args", mode}, {"onApiError", on_api_error}}, timeout);
}

}  // namespace

TEST_CASE("GPU: triage gives the line and the thread of each fault") {
    const auto [sample, mode, line, block, thread] =
        GENERATE(table<std::string, std::string, int, int, int>({{"faults", "global", 9, 3, 5},
                                                                 {"faults", "shared", 15, 0, 37},
                                                                 {"faults", "misaligned", 22, 0, 5},
                                                                 {"faults", "assert", 31, 2, 5},
                                                                 {"crowd", "4", 6, 2, 45}}));
    const Json report = triage_mode(sample + "-" + mode, sample, mode);
    INFO(report.dump());
    REQUIRE(report["status"] == 3);
    CHECK(report["findings"][0]["line"] == line);
    CHECK(report["findings"][0]["thread"]["block"][0] == block);
    CHECK(report["findings"][0]["culprits"] == Json{{thread, thread}});
    CHECK(report["stacks"][0]["onGpu"] == true);
    CHECK_THAT(report.value("where", ""), has("resident"));
}

TEST_CASE("GPU: triage tells a refused launch, a hang and a clean run apart") {
    const Json config = triage_mode("config", "faults", "config");
    CHECK(config["status"] == 3);
    CHECK_THAT(config["findings"].dump(), has("faults.cu:57") && has("(2048,1,1)"));
    CHECK(triage_mode("ignored", "faults", "config", "ignore")["status"] == 1);

    const Json hang = triage_mode("hang", "faults", "hang", "stop", 4);
    CHECK(hang["status"] == 4);
    CHECK_THAT(hang["findings"].dump(), has("faults.cu:37: 2 threads: blocks 0-1 thread 33"));
    CHECK_THAT(hang["stacks"].dump(), has("thread (33,0,0)") && has(R"("function":"main")"));

    const Json clean = triage_mode("clean", "subtle", "overrun");
    CHECK(clean["status"] == 0);
    CHECK_THAT(clean["notes"].dump(), has("only under --sanitizer memcheck"));
}

TEST_CASE("GPU: triage notes the allocation that PyTorch survives, and calls the run clean") {
    const Json report = triage_mode("torch-probe", "torch_probe.py", "");
    INFO(report.dump());
    CHECK(report["status"] == 0);
    CHECK_THAT(report["notes"].dump(), has("An allocation failed"));
    CHECK(report["output"] == "too large\nsum 4.0\n");
}

TEST_CASE("GPU: triage of healthy PyTorch prints the debugger's name and the program's output", "[.live]") {
    const Outcome outcome = run_triage({"--", "python3", live_sample("torch_probe.py")});
    CHECK(outcome.exit_code == 0);
    CHECK(outcome.errors.substr(outcome.errors.find('\n') + 1) == "too large\nsum 4.0\n");
}

TEST_CASE("GPU: under the sanitizer a refused launch is a fault unless ignored, and a failed allocation is none",
          "[.live]") {
    CHECK(run_triage({"--sanitizer", "memcheck", "--", live_sample("faults"), "config"}).exit_code == 3);
    CHECK(run_triage({"--sanitizer", "memcheck", "--ignore-api-errors", "--", live_sample("faults"), "config"})
              .exit_code == 1);
    const Outcome probe = run_triage({"--sanitizer", "memcheck", "--", "python3", live_sample("torch_probe.py")});
    CHECK(probe.exit_code == 0);
    CHECK_THAT(probe.output, has("An allocation failed"));
}

TEST_CASE("GPU: a breakpoint that finds no code says why") {
    const bool has_detail = GENERATE(true, false);
    GpuRun debug(has_detail ? "unbound-unlaunched" : "unbound-plain", "faults");
    debug.begin("launch", {{"program", debug.folder() + (has_detail ? "/faults" : "/faults-plain")}, {"args", "race"}});
    debug.break_at({debug.line("global")});
    debug.start();
    CHECK(debug.wait_for_exit() == 0);
    debug.finish();

    CHECK_THAT(debug.notices(),
               has(has_detail ? "no kernel with code at this line was launched" : "was built from this file with -G"));
}

TEST_CASE("GPU: triage's own recording of a hang replays strictly, and gives the same stacks", "[.live]") {
    const TemporaryFolder folder;
    const Json live =
        triage_report({"--record", folder / "run.rec", "--timeout", "4", "--", live_sample("faults"), "hang"});
    CHECK(live["status"] == 4);
    CHECK(triage_report({"--replay", folder / "run.rec"})["stacks"] == live["stacks"]);
    const Outcome strict = run({built("gpu-dap"), "replay", "--strict", folder / "run.rec"});
    INFO(strict.errors);
    CHECK(strict.exit_code == 0);
}

TEST_CASE("GPU: triage looks at a process that hangs, and leaves it running", "[.live]") {
    const Background program({live_sample("faults"), "hang"});
    // Nothing shows from outside when its kernel has started.
    std::this_thread::sleep_for(std::chrono::seconds(2));
    const Json report = triage_report({"--pid", std::to_string(program.pid())});
    CHECK(report["status"] == 4);
    CHECK_THAT(report["findings"].dump(), has("blocks 0-1 thread 33"));
    CHECK_FALSE(program.has_ended());
}

TEST_CASE("GPU: each sanitizer finds its mistake", "[.live]") {
    const auto [tool, sample, mode, words] = GENERATE(table<std::string, std::string, std::string, std::string>({
        {"memcheck", "faults", "global", "faults.cu:9.\nAt fault: block (3,0,0) thread 5."},
        {"memcheck", "subtle", "overrun", "subtle.cu:6.\nAt fault: block (0,0,0) threads 30-31."},
        {"racecheck", "faults", "race", "faults.cu:44.\nA read in unsynchronised at"},
        {"initcheck", "subtle", "unwritten", "subtle.cu:10."},
        {"synccheck", "subtle", "mask", "subtle.cu:14."},
        {"memcheck", "subtle", "none", "memcheck found nothing."},
    }));
    const Outcome outcome = run_triage({"--sanitizer", tool, "--", live_sample(sample), mode});
    CHECK(outcome.exit_code == (mode == "none" ? 0 : 3));
    CHECK_THAT(outcome.output, has(words));
}

TEST_CASE("GPU: the manual's pipeline passes a sound program, and fails one with a small overrun", "[.live]") {
    const std::string manual = read_text(fixture("../docs/ci.md"));
    const std::size_t start = manual.find("mkdir -p reports");
    const TemporaryFolder folder;
    const std::string script = folder.script("gpu.sh", manual.substr(start, manual.find("```", start) - start));
    for (const std::string mode : {"none", "overrun"}) {
        const Outcome outcome =
            run({"env", "-C", folder.path(), "PATH=" + built("") + ":" + environment_variable("PATH"),
                 "PROGRAM=" + live_sample("subtle"), script, mode});
        CHECK(outcome.exit_code == (mode == "none" ? 0 : 1));
        CHECK_THAT(read_text(folder / "reports/run.xml"), has(R"(failures="0" errors="0")"));
    }
    CHECK_THAT(read_text(folder / "reports/memcheck.xml"), has("subtle.cu:6"));
}

TEST_CASE("GPU: the doctor passes a debug build, and no other", "[.live]") {
    const Outcome healthy = run({built("gpu-dap"), "doctor", live_sample("faults")});
    CHECK_THAT(healthy.output, has("ok       GPU: NVIDIA") && has("ok       GPU code: Built with -G: faults.cu."));
    CHECK(healthy.exit_code == 0);
    CHECK_THAT(run({built("gpu-dap"), "doctor", live_sample("faults-plain")}).output,
               has("problem  GPU code: No kernel was built with -G."));
}

}  // namespace gpudap::test
