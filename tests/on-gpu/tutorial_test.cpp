// This follows docs/tutorial.md, and holds the page to what the adapter says. The page's pictures come from these
// tapes.
#include <regex>

#include "on-gpu/gpu_run.hpp"
#include "support/needs.hpp"

namespace gpudap::test {
namespace {

std::string tutorial() {
    return read_text(fixture("../docs/tutorial.md"));
}

/// These are the reads that VS Code and its GPU panel make at a stop.
void look_as_editor(GpuRun& debug) {
    debug.thread_name();
    debug.frame().scope("Locals").children();
    debug.request("gpu/focus", Json::object());
    CHECK(debug.request("gpu/where")["kernels"].size() == 1);
    debug.request("gpu/warps");
}

/// The page shows the start of each answer.
void type_in_console(GpuRun& debug, const std::string& command) {
    const std::string page = tutorial();
    const std::string prompt = "> " + command + "\n";
    REQUIRE_THAT(page, has(prompt));
    const std::size_t start = page.find(prompt) + prompt.size();
    const std::string shown =
        page.substr(start, std::min(page.find("\n  ...", start), page.find("\n```", start - 1)) - start);
    CHECK_THAT(debug.frame().evaluate(command, "repl").value, Catch::Matchers::StartsWith(shown));
}

/// The sample's threads share nothing, so they can run one after another.
std::string output_on_host(const std::string& source) {
    const TemporaryFolder folder;
    const std::string loops =
        "for (blockIdx.x = 0; blockIdx.x < $2; ++blockIdx.x) for (threadIdx.x = 0; threadIdx.x < $3; ++threadIdx.x) $1";
    write_text(folder / "softmax.cpp", R"(#include <cstring>
#define __global__
#define cudaMalloc(place, bytes) (*(place) = new float[bytes]())
#define cudaMemcpy(to, from, bytes, way) std::memcpy(to, from, bytes)
struct { int x; } blockIdx, threadIdx;
)" + std::regex_replace(source, std::regex(R"((\w+)<<<(\w+), (\w+)>>>)"), loops));
    REQUIRE(run({need_program("c++"), folder / "softmax.cpp", "-o", folder / "softmax"}).errors.empty());
    return run({folder / "softmax"}).output;
}

}  // namespace

TEST_CASE("GPU: the tutorial finds the NaN") {
    GpuRun debug("tutorial-nan", "softmax");
    debug.begin("launch", {{"stopOnNan", true}});
    CHECK_THAT(tutorial(), has("```\n" + debug.run_to_stop().value("text", "") + "\n```"));
    look_as_editor(debug);
    debug.request("gpu/why");
    CHECK(debug.frame().local("power") == "inf");
    CHECK(debug.frame().local("sum") == "inf");
    type_in_console(debug, "gpu across scores[threadIdx.x]");
    CHECK(debug.run_to_exit() == 1);
    CHECK_THAT(tutorial(), has("$ ./softmax\n" + debug.output() + "```"));
    debug.finish();
}

TEST_CASE("GPU: the tutorial finds the thread that spoils an element") {
    const TemporaryFolder folder;
    GpuRun debug("tutorial-watch", "softmax");
    debug.launch();
    CHECK_THAT(tutorial(), has("on line 33"));
    debug.break_at({33});
    debug.run_to_stop();
    debug.frame().scope("Locals").children();
    CHECK(debug.request("gpu/where")["kernels"].empty());
    type_in_console(debug, "gpu watch out[64]");
    for (int write = 0; write < 2; ++write) {
        CHECK_THAT(tutorial(), has("```\n" + debug.move("continue").value("text", "") + "\n```"));
        look_as_editor(debug);
    }
    CHECK(debug.frame().local("column") == "64");
    const Json buffer{{"expression", "out"}, {"count", 4096}, {"path", folder / "out"}, {"frameId", debug.frame().id}};
    CHECK(debug.request("gpu/dump", buffer)["nans"] == 1);
    debug.finish();
}

TEST_CASE("the tutorial's two changes mend its program") {
    const std::string page = tutorial();
    std::string source = read_text(fixture("samples/softmax.cu"));
    CHECK_THAT(page, has("$ ./softmax\n" + output_on_host(source) + "```"));
    const std::regex change("```diff\n-(.*)\n\\+(.*)\n");
    for (std::sregex_iterator each(page.begin(), page.end(), change); each != std::sregex_iterator(); ++each)
        source.replace(source.find(each->str(1)), each->str(1).size(), each->str(2));
    CHECK(output_on_host(source) == "NaNs: 0, wrong numbers: 0\n");
}

TEST_CASE("GPU: the panel's reads follow steps, an assignment and a run to a later block") {
    GpuRun debug("panel", "search");
    debug.begin("launch", {{"args", {"flat"}}, {"breakOnLaunch", true}});
    debug.run_to_stop();
    const auto look = [&debug] {
        look_as_editor(debug);
        return debug.request("gpu/across", {{"expression", "i"}, {"unit", "warp"}, {"frameId", debug.frame().id}})
            .dump();
    };
    look();
    debug.move("next");
    look();
    CHECK(debug.frame().evaluate("i = 77", "repl").value == "77");
    CHECK_THAT(look(), has("77"));
    debug.move("next");
    look();
    debug.request("gpu/goto", {{"block", {280, 0, 0}}, {"thread", {1, 0, 0}}});
    CHECK(debug.wait_for_stop()["reason"] == "goto");
    CHECK_THAT(look(), has("561"));
    debug.finish();
}

}  // namespace gpudap::test
