// The filters for NaNs and infinities, and triage --nan.
#include <filesystem>
#include <sstream>

#include "base/words.hpp"
#include "on-gpu/gpu_run.hpp"
#include "on-gpu/triage_scenario.hpp"
#include "support/triage.hpp"

namespace gpudap::test {
namespace {

/// This is a run of numbers.cu, which on a GPU must print what it prints with no debugger.
class Numbers : public GpuRun {
public:
    Numbers(const std::string& mode, const std::string& variant, const Json& filters)
        : GpuRun("numbers-" + mode + variant, "numbers"), command_{folder() + "/numbers" + variant, mode} {
        request("setExceptionBreakpoints", {{"filters", filters}});
        begin("launch", {{"program", command_[0]}, {"args", {mode}}});
        start();
    }

    void stops_at(const std::string& name, const std::string& words, const std::string& thread = "thread (37,0,0)") {
        CAPTURE(name, command_[0]);
        if (!std::exchange(is_first_, false)) request("continue", {{"threadId", 1}});
        const Json stop = wait_for_stop();
        CHECK(stop["reason"] == "exception");
        CHECK_THAT(stop.value("text", ""),
                   has(words) && has("at numbers.cu:" + std::to_string(line(name)) + ", in block (2,0,0) " + thread));
        CHECK_THAT(thread_name(), has("block (2,0,0) " + thread));
        CHECK(request("gpu/why")["line"] == line(name));
    }
    void runs_to_same_end() {
        if (!is_first_) request("continue", {{"threadId", 1}});
        end_as_with_no_debugger(command_);
    }

private:
    std::vector<std::string> command_;
    bool is_first_ = true;
};

/// This is a run of a sample that makes one NaN, which on a GPU must print what it prints with no debugger.
class OneNan : public GpuRun {
public:
    OneNan(const std::string& sample, const std::string& variant)
        : GpuRun(sample + variant, sample), program_(folder() + "/" + sample + variant) {
        begin("launch", {{"program", program_}, {"stopOnNan", true}});
    }

    void runs_to_same_end() {
        request("continue", {{"threadId", 1}});
        end_as_with_no_debugger({program_});
    }

private:
    std::string program_;
};

/// This is a run of awkward.cu, which on a GPU follows a plain one that notes the kind of each result.
class Awkward : public GpuRun {
public:
    Awkward(const std::string& variant, const std::vector<std::string>& wanted, const Json& filters)
        : GpuRun(name_of(variant, wanted), "awkward"),
          command_{folder() + "/awkward" + variant, folder() + "/" + name_of(variant, wanted) + ".kinds"} {
        if (is_live()) REQUIRE(run(command_).exit_code == 0);
        command_.insert(command_.end(), wanted.begin(), wanted.end());
        request("setExceptionBreakpoints", {{"filters", filters}});
        begin("launch", {{"program", command_[0]}, {"args", std::vector(command_.begin() + 1, command_.end())}});
        start();
    }

    std::set<std::string> kernels_that_stop() {
        std::set<std::string> names;
        while (await_either("stopped", "exited") == "stopped") {
            CHECK_THAT(wait_for_stop().value("text", ""), has(" was made by "));
            const std::string thread = thread_name().substr(std::string("GPU: ").size());
            names.insert(thread.substr(0, thread.find(' ')));
            request("continue", {{"threadId", 1}});
        }
        end_as_with_no_debugger(command_);
        return names;
    }
    std::set<std::string> kernels_with_results() const {
        std::set<std::string> names;
        std::istringstream lines(output());
        for (std::string name, hash; lines >> name >> hash;) names.insert(name);
        return names;
    }

private:
    static std::string name_of(const std::string& variant, const std::vector<std::string>& wanted) {
        return "awkward" + (wanted.empty() ? "" : "-" + wanted[0] + "-" + wanted[1]) + variant;
    }

    std::vector<std::string> command_;
};

}  // namespace

TEST_CASE("GPU: each place that makes a NaN stops once, in the thread that makes it") {
    const std::string variant = GENERATE("", "-optimised");
    const bool has_calls = variant.empty();
    Numbers debug("nans", variant, {"gpu-nan"});
    debug.stops_at("product", "A NaN was made by inf * 0 ");
    CHECK(debug.frame().line == debug.line("product"));
    if (has_calls) {
        CHECK(debug.move("next")["reason"] == "step");
        CHECK(debug.frame().line == debug.line("product") + 1);
    }
    debug.stops_at("difference", "inf - inf ");
    debug.stops_at("ratio", "0 / 0 ");
    debug.stops_at("root", has_calls ? "sqrtf(-4) " : "sqrt(-4) ");
    debug.stops_at("logarithm", has_calls ? "logf(-1) " : "a maths function");
    debug.stops_at("power", has_calls ? "powf(-8, 0.3) " : "a maths function");
    debug.stops_at("wide", has_calls ? "acos(2) " : "A NaN was made");
    debug.stops_at("halves", "inf * 0 ");
    debug.stops_at("brain", "inf");
    debug.stops_at("pairs", "inf * 0 + 0 ");
    debug.stops_at("normalise", "0 * inf ");
    if (has_calls) CHECK(debug.frame().local("scale") == "inf");
    debug.stops_at("fused", has_calls ? "inf - inf " : "inf - 3 * inf ");
    debug.stops_at("summed", "the atomic sum inf + -inf ");
    debug.stops_at("twice", "inf * 0 ");
    debug.stops_at("again", "inf - inf ");
    debug.stops_at("loaded", "The first NaN in loaded has come from memory at 0x");
    if (has_calls) {
        const std::string address = debug.frame().evaluate("&in[165]").value;
        CHECK_THAT(debug.request("gpu/why").value("text", ""), has(address.substr(address.find("0x")) + ","));
    }
    debug.stops_at("loaded_half", "has come from memory at 0x");
    debug.stops_at("tensor", "a matrix product", "thread (");
    debug.runs_to_same_end();
}

TEST_CASE("GPU: an overflow and a division by zero stop") {
    Numbers debug("infinities", GENERATE("", "-optimised"), {"gpu-inf"});
    debug.stops_at("overflow", "An infinity was made by 1e+30 * 1e+30 ");
    debug.stops_at("pole", "3 / 0 ");
    debug.stops_at("exponent", "An infinity was made");
    debug.stops_at("narrowed", "(half)70000 ");
    debug.runs_to_same_end();
}

TEST_CASE("GPU: a NaN or an infinity that is only compared stops too, and one that a guard excludes does not") {
    const std::string variant = GENERATE("", "-optimised");
    Numbers debug("compared", variant, {"gpu-nan", "gpu-inf"});
    debug.stops_at("compared", "0 / 0 ");
    debug.stops_at("rectified", "inf * 0 ");
    debug.stops_at("bucket", "(-4) ");
    for (const char* const name : {"log_compared", "power_compared", "in_range"})
        debug.stops_at(name, "A NaN was made");
    debug.stops_at("upper_bits", "inf * 0 ");
    debug.stops_at("shuffled", variant.empty() ? "inf * 0 " : "0 * inf ");
    debug.stops_at("half_compared", "inf * 0 ");
    debug.stops_at("loaded_compared", "has come from memory at 0x");
    debug.stops_at("pole_compared", "An infinity was made by 3 / 0 ");
    debug.runs_to_same_end();
}

TEST_CASE("GPU: healthy kernels stop at no NaN and no infinity, and give the same bits") {
    const std::string variant = GENERATE("", "-optimised");
    Numbers("healthy", variant, {"gpu-nan", "gpu-inf"}).runs_to_same_end();
    Numbers("discards", variant, {"gpu-nan"}).runs_to_same_end();
}

TEST_CASE("GPU: no maths function stops while its result is a number") {
    Awkward debug(GENERATE("", "-optimised", "-fast"), {}, {"gpu-nan", "gpu-inf"});
    const std::set<std::string> stopped = debug.kernels_that_stop();
    CAPTURE(stopped);
    CHECK(stopped.empty());
    CHECK(debug.kernels_with_results().size() == 126);
}

TEST_CASE("GPU: each maths function stops when it makes a NaN or an infinity") {
    const std::string result = GENERATE("nan", "inf");
    const std::string variant = GENERATE("", "-optimised");
    Awkward debug(variant, {result, GENERATE("float", "double")}, {"gpu-" + result});
    const std::set<std::string> stopped = debug.kernels_that_stop();
    CAPTURE(variant, debug.notices());
    CHECK(stopped == debug.kernels_with_results());
    CHECK(stopped.size() >= 20);
}

// cuda-gdb loses sight of kernels only now and then, so this is recorded by its name, while other sessions step.
TEST_CASE("shared GPU: each NaN stops, in the host's thread if the debugger cannot see the kernel") {
    GpuRun debug("numbers-shared", "numbers");
    debug.begin("launch", {{"program", debug.folder() + "/numbers"}, {"args", {"nans"}}, {"stopOnNan", true}});
    debug.start();
    std::set<int> lines;
    int unseen = 0;
    while (debug.await_either("stopped", "exited") == "stopped") {
        const std::string text = debug.wait_for_stop().value("text", "");
        const bool is_seen = !contains(text, "cannot see that thread");
        const int line = debug.request("gpu/why").value("line", 0);
        // With -G, only the thread's stack tells which line has called the toolkit.
        const std::string place = is_seen || line != 0 ? "at numbers.cu:" + std::to_string(line) : "in a kernel";
        CHECK_THAT(text, has(place + ", in block (2,0,0)"));
        CHECK(debug.thread_name().starts_with("GPU: ") == is_seen);
        lines.insert(line);
        unseen += is_seen ? 0 : 1;
        debug.request("continue", {{"threadId", 1}});
    }
    CHECK(lines.size() == 18);
    CHECK(unseen > 0);
    debug.end_as_with_no_debugger({debug.folder() + "/numbers", "nans"});
}

TEST_CASE("GPU: the NaN filter acts from the next launch when it is turned on, and at once when it is turned off") {
    GpuRun debug("numbers-switched", "nan");
    debug.launch({"product", "256"});
    debug.request("setFunctionBreakpoints",
                  {{"breakpoints", {{{"name", "cudaLaunchKernel"}}, {{"name", "__cudaLaunchKernel"}}}}});
    debug.run_to_stop();
    debug.request("setFunctionBreakpoints", {{"breakpoints", Json::array()}});
    debug.request("setExceptionBreakpoints", {{"filters", {"gpu-nan"}}});
    CHECK_THAT(debug.move("continue").value("text", ""), has("A NaN was made by ") && has("nan.cu:"));
    debug.request("setExceptionBreakpoints", {{"filters", Json::array()}});
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("GPU: a NaN stops in a kernel that another kernel has launched") {
    OneNan debug("children", GENERATE("-rdc", "-rdc-optimised"));
    const std::string place = "at children.cu:" + std::to_string(debug.line("child"));
    CHECK_THAT(debug.run_to_stop().value("text", ""), has(" * ") && has(place + ", in block (2,0,0) thread (37,0,0)."));
    CHECK_THAT(debug.thread_name(), has("child") && has("block (2,0,0) thread (37,0,0)"));
    debug.runs_to_same_end();
}

TEST_CASE("GPU: a NaN stops at the bottom of a recursion that fills most of its stack") {
    OneNan debug("recursions", GENERATE("", "-optimised"));
    const std::string place = "0 / 0 at recursions.cu:" + std::to_string(debug.line("bottom"));
    CHECK_THAT(debug.run_to_stop().value("text", ""), has(place + ", in block (0,0,0) thread (37,0,0)."));
    debug.runs_to_same_end();
}

TEST_CASE("GPU: triage --nan reports the first NaN, and is not clean about kernels that it could not watch") {
    const Json found = triage_scenario("nan", "numbers", {{"args", "nans"}, {"stopOnNan", true}});
    INFO(found.dump(1));
    REQUIRE(found["status"] == 3);
    CHECK(found["findings"][0]["name"] == "NaN");
    CHECK_THAT(found.value("summary", ""), has("inf * 0 at numbers.cu:"));
    CHECK(triage_scenario("no-nan", "numbers", {{"args", "discards"}, {"stopOnNan", true}})["status"] == 0);

    const Json unwatched = triage_scenario("nan-unwatched", "ends-plain", {{"args", "none"}, {"stopOnNan", true}});
    INFO(unwatched.dump(1));
    CHECK(unwatched["outcome"] == "inconclusive");
    CHECK(unwatched["unwatchedKernels"] == Json{"last_store"});
}

TEST_CASE("GPU: a NaN stops in a sum that is fused across a branch, and the sum keeps its bits") {
    GpuRun debug("triton-fusions", "python_fusions.py");
    debug.begin("launch", {{"stopOnNan", true}});
    const int line = mark(fixture("samples/python_fusions.py"), "loss");
    CHECK_THAT(debug.run_to_stop().value("text", ""),
               has("A NaN was made by inf - inf / 0.7 at python_fusions.py:" + std::to_string(line)) &&
                   has("block (5,0,0) thread (37,0,0)"));
    CHECK(debug.run_to_exit() == 0);
    debug.finish_with_scripts_own_output();
}

// A tape holds one process, so only that rank's own report is played again.
TEST_CASE("GPU: triage --nan names the rank of a job that makes a NaN") {
    const std::string tape = tape_of("triage-nan-rank");
    if (is_on_gpu()) {
        const TemporaryFolder folder;
        const Json job = triage_report({"--nan", "--record", folder / "job.rec", "--", "torchrun", "--standalone",
                                        "--nproc-per-node", "2", live_sample("ranks_nan.py")});
        INFO(job.dump(1));
        CHECK(job["status"] == 3);
        CHECK_THAT(job.value("summary", ""), has("rank 1") && has("inf * 0 at numbers.cu:"));
        std::filesystem::copy_file(folder / "job-1.rec", tape);
    }
    const Outcome rank = run({built("gpu-dap-tape"), "play-triage", tape});
    INFO(rank.errors);
    REQUIRE(rank.exit_code == 3);
    const Json report = Json::parse(rank.output);
    CHECK_THAT(report.value("summary", ""), has("inf * 0 at numbers.cu:"));
    CHECK(report["findings"][0]["line"] == mark(fixture("samples/numbers.cu"), "product"));
}

TEST_CASE("GPU: triage --nan finds the NaN of a Triton, a numba and a CuPy kernel, and changes no bits") {
    const std::string framework = GENERATE("cupy", "numba", "triton");
    const std::string script = "python_nans.py";
    const Json report = triage_scenario("nan-" + framework, script, {{"args", framework}, {"stopOnNan", true}});
    INFO(framework << report.dump(1));
    REQUIRE(report["status"] == 3);
    CHECK_THAT(report.value("summary", ""), has("0 / 0 at ") && has("block (5,0,0) thread (37,0,0)"));
    CHECK(report["findings"][0]["line"] == (framework == "cupy" ? 3 : mark(fixture("samples/" + script), framework)));
    CHECK_FALSE(report.contains("unwatchedKernels"));
    if (is_on_gpu())
        CHECK_THAT(report.value("output", ""), has(run({"python3", live_sample(script), framework}).output));
}

}  // namespace gpudap::test
