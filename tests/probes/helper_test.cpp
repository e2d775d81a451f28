// The real helper library and cuda-gdb, over a constructed driver. tests/on-gpu has the real one.
#include <bit>
#include <limits>
#include <regex>

#include "backend/cuda/probes/service/log_lines.hpp"
#include "probes/kernels.hpp"
#include "support/catch.hpp"
#include "support/debug.hpp"
#include "support/fixtures.hpp"
#include "support/needs.hpp"
#include "support/triage.hpp"

namespace gpudap::test {
namespace {

class DriverUser : public Debug {
public:
    explicit DriverUser(Json config = Json::object(), const std::string& cubin = cubin_of("searches.cu")) {
        write_text(folder_ / "cubin", cubin);
        config.emplace("program", built("driver-user"));
        config["args"].push_back(built("stand-in/libcuda.so"));
        config["args"].push_back(folder_ / "cubin");
        config["debuggerPath"] = need_cuda_gdb();
        launch(config);
    }

    void break_in_kernel(const std::string& condition) {
        const std::string source = fixture("probes/searches.cu");
        break_at(source, {{{"line", mark(source, "slot")}, {"condition", condition}}});
    }
    std::string printed() {
        CHECK(wait_for_exit() == 0);
        finish();
        return std::regex_replace(output(), std::regex(R"(/\S*gpu-dap-follower-\w+\.so)"), "follower");
    }
    std::string run_with(const std::string& condition) {
        break_in_kernel(condition);
        start();
        return printed();
    }

private:
    TemporaryFolder folder_;
};

}  // namespace

TEST_CASE("helper: a module is replaced as it loads, and the program's environment is its own") {
    CHECK(DriverUser().run_with("slot == 200") == "probed 1; probed 1; LD_AUDIT follower\n");
    CHECK(DriverUser({{"program", "/usr/bin/env"}, {"args", {built("driver-user")}}}).run_with("slot == 200") ==
          "probed 1; probed 1; LD_AUDIT follower\n");
    CHECK_THAT(DriverUser(Json{{"env", {{"LD_AUDIT", "/missing.so"}}}}).run_with("slot == 200"),
               has("'/missing.so' cannot be loaded") && has("probed 1; probed 1; LD_AUDIT follower:/missing.so\n"));
    CHECK(DriverUser(Json{{"followChildren", false}}).run_with("slot == 200") ==
          "probed 1; probed 1; LD_AUDIT unset\n");
}

TEST_CASE("helper: it stays when the follower starts the program again with room for thread-local data") {
    const TemporaryFolder folder;
    write_text(folder / "large.c", "__thread char data[100000]; int first(void) { return data[0]; }");
    REQUIRE(run({"gcc", "-shared", "-fPIC", "-ftls-model=initial-exec", folder / "large.c", "-o", folder / "large.so"})
                .exit_code == 0);
    CHECK(DriverUser(Json{{"env", {{"LD_PRELOAD", folder / "large.so"}}}}).run_with("slot == 200") ==
          "probed 1; probed 1; LD_AUDIT follower\n");
}

TEST_CASE("helper: a condition that comes after the load gets a twin, though the program has freed its image") {
    DriverUser debug;
    const std::string source = fixture("host/driver_user.cpp");
    debug.break_at(source, {mark(source, "second")});
    debug.run_to_stop();
    debug.break_in_kernel("slot == 200");
    CHECK(debug.move("next")["reason"] == "step");
    CHECK(debug.frame().line == mark(source, "second") + 1);
    debug.request("continue", {{"threadId", 1}});
    CHECK(debug.printed() == "own 1; probed 2; LD_AUDIT follower\n");
}

TEST_CASE("helper: the program's own code runs if anything about a probe fails, or none is wanted") {
    const std::string own = "own 1; own 1; LD_AUDIT follower\n";
    CHECK(DriverUser(Json{{"env", {{"REFUSES_PROBES", "1"}}}}).run_with("slot == 200") == own);
    CHECK(DriverUser().run_with("missing == 200") == own);
    CHECK(DriverUser(Json{{"gpuProbes", false}}).run_with("slot == 200") == own);
    CHECK(DriverUser(Json::object(), compiled("searches.cu", {"-lineinfo", "-cubin", "-arch=sm_90"})).run_with("1") ==
          "fenced 1; fenced 1; LD_AUDIT follower\n");

    const TemporaryFolder folder;
    folder.script("ptxas", "echo broken >&2; exit 1");
    CHECK(DriverUser(Json{{"env", {{"PATH", folder.path()}}}}).run_with("slot == 200") == own);
}

TEST_CASE("helper: a job's child gets probes too, unless it is not followed") {
    Json child{{"program", "/bin/sh"}, {"args", {"-c", R"("$@"; true)", "sh", built("driver-user")}}};
    CHECK(DriverUser(child).run_with("slot == 200") == "probed 1; probed 1; LD_AUDIT follower\n");
    child["followChildren"] = false;
    CHECK(DriverUser(child).run_with("slot == 200") == "own 1; own 1; LD_AUDIT unset\n");
}

TEST_CASE("helper: the program waits for the driver's reports of memory, and so does its exit") {
    const Json libraries{built("stand-in/libcuda.so"), built("stand-in/libcudadebugger.so")};
    Json config{{"program", built("allocator")}, {"args", libraries}, {"debuggerPath", need_cuda_gdb()}};
    SECTION("by default") {}
    SECTION("with no follower") {
        config["followChildren"] = false;
    }
    SECTION("with no probes") {
        config["gpuProbes"] = false;
    }
    SECTION("in a job's child") {
        config["program"] = "/bin/sh";
        config["args"] = {"-c", R"("$@"; true)", "sh", built("allocator"), libraries[0], libraries[1]};
    }
    Debug debug;
    debug.launch(config);
    debug.start();
    CHECK(debug.wait_for_exit() == 0);
    debug.finish();
    CHECK(debug.output() == "0 unsent after the allocation, 0 after the release, 0 unsent at exit\n");
}

TEST_CASE("helper: the NaN filter rebuilds optimised code with lines, and names a kernel that has none") {
    const auto run_for_nans = [](const std::string& option) {
        DriverUser debug(Json{{"stopOnNan", true}}, compiled("searches.cu", {option, "-cubin", "-arch=sm_90"}));
        debug.start();
        const std::string printed = debug.printed();
        return printed + debug.output("console");
    };
    CHECK_THAT(run_for_nans("-lineinfo"), has("monitored 1; monitored 1;") && !has("unwatched"));
    CHECK_THAT(run_for_nans("-O3"), has("fenced 1; fenced 1;") && has("These kernels have run unwatched: lookup."));
}

TEST_CASE("helper: triage --nan watches a job's child, and is not clean about a kernel of it that has no lines") {
    const TemporaryFolder folder;
    const auto report_on = [&folder](const std::string& option) {
        write_text(folder / "cubin", compiled("searches.cu", {option, "-cubin", "-arch=sm_90"}));
        return triage_report({"--nan", "--debugger-path", need_cuda_gdb(), "--", "/bin/sh", "-c", R"("$@"; true)", "sh",
                              built("driver-user"), built("stand-in/libcuda.so"), folder / "cubin"});
    };
    const Json watched = report_on("-lineinfo");
    CHECK(watched["status"] == 0);
    CHECK_THAT(watched.dump(), has("monitored 1; monitored 1;"));
    const Json unwatched = report_on("-O3");
    CHECK(unwatched["status"] == 5);
    CHECK_THAT(unwatched.value("summary", ""), has("In worker ") && has("could not be watched: lookup"));
}

TEST_CASE("helper: triage's report says when there were no exit fences") {
    const TemporaryFolder folder;
    write_text(folder / "cubin", compiled("searches.cu", {"-O3", "-cubin", "-arch=sm_90"}));
    const auto report_with = [&folder](const std::string& keys) {
        write_text(folder / "keys.json", keys);
        return run({"env", "GPU_DAP_CONFIG=" + folder / "keys.json", built("gpu-dap"), "triage", "--debugger-path",
                    need_cuda_gdb(), "--", built("driver-user"), built("stand-in/libcuda.so"), folder / "cubin"})
            .output;
    };
    CHECK_THAT(report_with("{}"), has("no fault was seen") && !has("would not have been seen"));
    CHECK_THAT(report_with(R"({"gpuProbes": false})"), has("would not have been seen, because 'gpuProbes' is false"));
}

TEST_CASE("helper: a logged number is spelled as the debugger spells it") {
    using expr::Type;
    const std::vector<std::pair<std::string, expr::Value>> values{
        {"0.1f", {.type = Type::single_float, .real = 0.1F}},
        {"-1e-40f", {.type = Type::single_float, .real = -1e-40F}},
        {"1e100 / 3", {.type = Type::double_float, .real = 1e100 / 3}},
        {"100000000.0f", {.type = Type::single_float, .real = 1e8F}},
        {"-1.0 / 0", {.type = Type::double_float, .real = -std::numeric_limits<double>::infinity()}},
        {"((float[1])0x7fffffff)[0]", {.type = Type::single_float, .real = std::bit_cast<float>(0x7fffffff)}},
        {"true", {Type::boolean, 1}},
        {"-5000000000", {Type::signed_long, -5'000'000'000}},
        {"(char)65", {Type::signed_char, 65}},
        {"(char)10", {Type::signed_char, 10}},
        {"(char)39", {Type::signed_char, 39}},
        {"(char)0", {Type::signed_char, 0}},
        {"(unsigned char)200", {Type::unsigned_char, 200}}};
    std::vector<std::string> command{need_cuda_gdb(), "--nx", "--batch", "-ex", "set language c++"};
    std::string spelled;
    for (const auto& [text, value] : values) {
        command.insert(command.end(), {"-ex", "output " + text, "-ex", "echo \\n"});
        spelled += probes::as_debugger_prints(value) + "\n";
    }
    CHECK(run(command).output == spelled);
}

}  // namespace gpudap::test
