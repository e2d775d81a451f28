// Jobs of several processes, and Python's frames, in the samples of fixtures/samples/field.
#include <array>
#include <chrono>
#include <thread>

#include "on-gpu/gpu_run.hpp"
#include "on-gpu/triage_scenario.hpp"
#include "support/triage.hpp"

namespace gpudap::test {
namespace {

Json triage_ranks(std::vector<std::string> options, const std::string& script) {
    options.insert(options.end(), {"--", "torchrun", "--standalone", "--nproc-per-node", "4", live_sample(script)});
    return triage_report(options);
}

}  // namespace

TEST_CASE("GPU: a job's worker faults behind a parent that exits with 0", "[.live]") {
    const std::string script = GENERATE("workers.py", "forked.py");
    const Json report = triage_report({"--", "python3", live_sample(script), "ignore"});
    INFO(report.dump(1));
    CHECK(report["status"] == 3);
    CHECK_THAT(report.value("summary", ""), has("worker ") && has("plug.cu:4"));
    CHECK_THAT(report["findings"].dump(), has("null pointer") && has("--launch-blocking"));
    CHECK_THAT(report["stacks"].dump(), has(script));
}

TEST_CASE("GPU: a job's script faults, whether it forks or becomes the program", "[.live]") {
    const TemporaryFolder folder;
    const std::string line =
        GENERATE(as<std::string>(), "exec $1 global", "env -i LD_LIBRARY_PATH=$LD_LIBRARY_PATH $1 global; true");
    const Json report = triage_report({"--", folder.script("run.sh", line), live_sample("faults")});
    INFO(report.dump(1));
    CHECK(report["status"] == 3);
    CHECK_THAT(report.value("summary", ""), has("faults.cu:9"));
}

TEST_CASE("GPU: a job under torchrun singles out the rank that faults, with debuggers or from dumps", "[.live]") {
    const TemporaryFolder folder;
    const bool uses_dumps = GENERATE(false, true);
    const Json report = triage_ranks({uses_dumps ? "--dumps" : "--reports", folder / "out"}, "rank.py");
    INFO(report.dump(1));
    CHECK(report["status"] == 3);
    CHECK(report["groups"][0]["ranks"] == Json::parse("[[1, 1]]"));
    CHECK_THAT(report.value("summary", ""), has("rank 1") && has("plug.cu:4"));
}

TEST_CASE("GPU: a job that hangs names the rank that has not launched, with debuggers or from dumps", "[.live]") {
    const TemporaryFolder folder;
    const bool uses_dumps = GENERATE(false, true);
    const Json report =
        triage_ranks({"--timeout", "30", uses_dumps ? "--dumps" : "--reports", folder / "out"}, "absent.py");
    INFO(report.dump(1));
    CHECK(report["status"] == 4);
    CHECK_THAT(report.value("summary", ""),
               has("The odd one out: rank 2 is in no kernel") && has("ranks 0-1, 3 are in the kernel all_reduce"));
}

TEST_CASE("GPU: a job's two workers each stop at a condition, in sessions of their own", "[.live]") {
    const Json breakpoint = {{"line", mark(fixture("samples/field/plug_dev.cu"), "addbias")}, {"condition", "k == 77"}};
    Debug parent(Json{{"supportsStartDebuggingRequest", true}});
    parent.launch({{"program", live_sample("workers.py")}, {"args", "ignore"}});
    parent.start();
    for (int worker = 0; worker < 2; ++worker) {
        Debug child;
        child.request("attach", parent.answer_request("startDebugging", true)["configuration"]);
        child.break_at(live_sample("plug_dev.cu"), {breakpoint});
        CHECK(child.run_to_stop()["reason"] == "breakpoint");
        CHECK(child.frame().local("k") == "77");
        CHECK_THAT(child.thread_name(), has("block (1,0,0) thread (13,0,0)"));
        const std::vector<Frame> host = child.stack(1);
        CHECK(std::ranges::any_of(
            host, [](const Frame& frame) { return frame.name.starts_with("work (") && frame.line == 4; }));
        child.request("disconnect", {{"terminateDebuggee", true}});
    }
    CHECK(parent.wait_for_exit() == 0);
    parent.finish();
}

TEST_CASE("GPU: a job outlives a stop that is longer than NCCL's timeouts, unless the user wants them", "[.live]") {
    const bool keeps_timeouts = GENERATE(false, true);
    CAPTURE(keeps_timeouts);
    Debug parent(Json{{"supportsStartDebuggingRequest", true}});
    parent.launch({{"program", "torchrun"},
                   {"args", {"--standalone", "--nproc-per-node", "2", live_sample("collective.py")}},
                   {"env", keeps_timeouts ? Json{{"TORCH_NCCL_ASYNC_ERROR_HANDLING", "1"}} : Json::object()}});
    parent.start();
    std::array<Debug, 2> ranks;
    for (int started = 0; started < 2; ++started) {
        const Json config = parent.answer_request("startDebugging", true)["configuration"];
        Debug& rank = ranks.at(config.value("name", "").starts_with("rank 0") ? 0 : 1);
        rank.request("attach", config);
        rank.break_at(live_sample("plug.cu"), {mark(fixture("samples/field/plug.cu"), "plug")});
        rank.start();
    }
    CHECK(ranks[0].wait_for_stop()["reason"] == "breakpoint");
    std::this_thread::sleep_for(std::chrono::seconds(12));
    if (keeps_timeouts) {
        CHECK_THAT(ranks[1].wait_for_stop().dump(), has("SIGABRT"));
    } else {
        ranks[0].break_at(live_sample("plug.cu"), {});
        CHECK(ranks[0].run_to_exit() == 0);
        CHECK(ranks[1].wait_for_exit() == 0);
        CHECK(parent.wait_for_exit() == 0);
        CHECK_THAT(parent.output(), has("rank 0 has 4.0") && has("rank 1 has 4.0"));
    }
    parent.finish();
}

TEST_CASE("GPU: with launches that block, PyTorch's assert has the line that launched it") {
    const Json report =
        triage_scenario("launch-blocking", "badidx.py", {{"launchBlocking", true}, {"onApiError", "stop"}});
    INFO(report.dump(1));
    CHECK(report["status"] == 3);
    CHECK(report["findings"][0]["launch"]["line"] == 4);
    CHECK_THAT(report["findings"][0].value("text", ""),
               has("launched in forward at badidx.py:4") && has("ind >=0 && ind < ind_dim_size"));
    CHECK_THAT(report["stacks"].dump(), has(R"("function":"forward")") && !has("may have run on"));
}

}  // namespace gpudap::test
