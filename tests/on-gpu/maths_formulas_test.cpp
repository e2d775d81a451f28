// Maths functions that optimised code has inlined, among the user's own operations.
#include <fmt/format.h>

#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {
namespace {

void start_with_both_filters(GpuRun& debug, const Json& config) {
    debug.request("setExceptionBreakpoints", {{"filters", {"gpu-nan", "gpu-inf"}}});
    debug.begin("launch", config);
    debug.start();
}

/// This goes on from the stop, and gives its message.
std::string pass_stop_at(GpuRun& debug, int line) {
    std::string text = debug.wait_for_stop().value("text", "");
    CAPTURE(text);
    CHECK_THAT(debug.output(), has("healthy"));
    CHECK(debug.request("gpu/why")["line"] == line);
    debug.request("continue", {{"threadId", 1}});
    return text;
}

std::string pass_stop_with_stack_at(GpuRun& debug, const std::string& name) {
    const Json stop = debug.wait_for_stop();
    const Json frames = debug.request("stackTrace", {{"threadId", stop["threadId"]}})["stackFrames"];
    CHECK(frames.back()["line"] == debug.line(name));
    debug.request("continue", {{"threadId", 1}});
    return stop.value("text", "");
}

void end_with_output(GpuRun& debug, const std::string& output) {
    REQUIRE(debug.await_either("stopped", "exited") == "exited");
    CHECK(debug.wait_for_exit() == 0);
    debug.finish();
    CHECK(debug.output() == output);
}

}  // namespace

TEST_CASE("GPU: formulas: an overflow stops although a maths function absorbs it") {
    const std::string variant = GENERATE("", "-optimised");
    GpuRun debug("formulas" + variant, "formulas");
    const std::string program = debug.folder() + "/formulas" + variant;
    start_with_both_filters(debug, {{"program", program}});
    for (const char* const kernel : {"guarded", "mish", "sigmoid", "brain"})
        CHECK_THAT(pass_stop_at(debug, debug.line(kernel)), has("infinity") && has("thread (5,0,0)"));
    debug.end_as_with_no_debugger({program});
}

TEST_CASE("GPU: formulas: a function or a division of halves stops once, for the bad number that the user sees") {
    const std::string variant = GENERATE("", "-optimised");
    GpuRun debug("domains" + variant, "domains");
    const std::string program = debug.folder() + "/domains" + variant;
    start_with_both_filters(debug, {{"program", program}});
    for (const char* const kernel : {"logarithm", "inverse_error", "wide_logarithm", "arc", "area"})
        CHECK_THAT(pass_stop_at(debug, debug.line(kernel)), has("A NaN") && has("thread (5,0,0)"));
    CHECK_THAT(pass_stop_at(debug, debug.line("half_ratio")), has("A NaN was made by 0 / 0 "));
    CHECK_THAT(pass_stop_at(debug, debug.line("half_pole")), has("infinity was made by 0.5 / 0 "));
    CHECK_THAT(pass_stop_at(debug, debug.line("angle")), has("infinity"));
    debug.end_as_with_no_debugger({program});
}

TEST_CASE("GPU: formulas: Triton's maths library stops for what it returns, and not for what it discards") {
    const std::string type = GENERATE("float32", "float64");
    GpuRun debug("triton-maths-" + type, "python_maths.py");
    start_with_both_filters(debug, {{"args", Json::array({type})}});
    const auto line = [](const std::string& name) { return mark(fixture("samples/python_maths.py"), name); };
    for (const char* const name : {"overflow", "pole", "power", "absorbed"})
        CHECK_THAT(pass_stop_at(debug, line(name)), has("infinity"));
    CHECK_THAT(pass_stop_at(debug, line("domain")), has("NaN"));
    end_with_output(debug, "healthy [0.0, 0.0, 1.0, 0.0, 0.0, inf]\nbroken [inf, inf, -inf, 1.0, nan, 0.0]\n");
}

TEST_CASE("GPU: formulas: an overflow of halves has its own line, although the assembler has merged it with another") {
    GpuRun debug("triton-merged", "python_merged.py");
    start_with_both_filters(debug, Json::object());
    const auto line = [](const std::string& name) { return mark(fixture("samples/python_merged.py"), name); };
    CHECK_THAT(pass_stop_at(debug, line("sum")), has("60000 + 60000"));
    CHECK_THAT(pass_stop_at(debug, line("conversion")), has("(half)18000"));
    end_with_output(debug, "healthy [2.0, 3.5]\noverflowed [inf, inf]\n");
}

TEST_CASE("GPU: formulas: an overflow in Triton has its own line, although the compiler has moved it past a branch") {
    GpuRun debug("triton-moved", "python_moved.py");
    start_with_both_filters(debug, Json::object());
    CHECK_THAT(pass_stop_at(debug, mark(fixture("samples/python_moved.py"), "cube")),
               has("1.26765e+30 * 1.1259e+15") && has("thread (5,0,0)") && !has("The build"));
    end_with_output(debug, "healthy 0.0\noverflowed 1.0\n");
}

TEST_CASE(
    "GPU: formulas: an operator of halves has its own line in the stop and the stack, and a guess is called one") {
    GpuRun debug("merged-optimised", "merged");
    const std::string program = debug.folder() + "/merged-optimised";
    start_with_both_filters(debug, {{"program", program}});
    for (const char* const name : {"paired", "low", "high"})
        CHECK_THAT(pass_stop_with_stack_at(debug, name),
                   has(fmt::format("at merged.cu:{}, in block (0,0,0) thread (5,0,0)", debug.line(name))) &&
                       !has("The build"));
    CHECK_THAT(pass_stop_with_stack_at(debug, "even"),
               has(fmt::format("at merged.cu:{} (a guess), in block (0,0,0) thread (5,0,0)", debug.line("even"))) &&
                   has(fmt::format("from line {},", debug.line("odd"))) && has("-G") && !has("PTX"));
    debug.end_as_with_no_debugger({program});
}

TEST_CASE("GPU: formulas: with machine code alone, each merged operation stops where its result is used") {
    GpuRun debug("merged-without-ptx", "merged");
    const std::string program = debug.folder() + "/merged-without-ptx";
    start_with_both_filters(debug, {{"program", program}});
    for (const auto& [operation, name] :
         {std::pair("44992 + 60000", "paired_use"), std::pair("30000 + 60000", "joined_use"),
          std::pair("44992 + 60000", "joined_use"), std::pair("2 * 60000", "alternating_use")}) {
        CHECK_THAT(pass_stop_with_stack_at(debug, name),
                   has(fmt::format("{} on the way to merged.cu:{}, in block (0,0,0) thread (5,0,0)", operation,
                                   debug.line(name))) &&
                       has("holds its PTX"));
    }
    debug.end_as_with_no_debugger({program});
}

}  // namespace gpudap::test
