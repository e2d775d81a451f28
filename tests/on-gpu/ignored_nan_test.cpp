// NaNs that code loads or makes and then ignores, and the same ones once it uses them.
#include <fmt/format.h>

#include "base/words.hpp"
#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {
namespace {

std::uint64_t address_in(const std::string& text) {
    REQUIRE_THAT(text, has("has come from memory at 0x"));
    return std::stoull(text.substr(text.find("0x")), nullptr, 16);
}

}  // namespace

TEST_CASE(
    "GPU: ignored NaNs: padding is no stop until it is used, and unrolled products name the right tile and line") {
    const std::string variant = GENERATE("", "-optimised");
    GpuRun debug("padded" + variant, "padded");
    const std::string program = debug.folder() + "/padded" + variant;
    debug.begin("launch", {{"program", program}, {"stopOnNan", true}});
    const auto at = [&](const std::string& name) { return fmt::format("at padded.cu:{}, in block", debug.line(name)); };
    std::string text = debug.run_to_stop().value("text", "");
    for (const std::uint64_t size : {8, 4, 2, 2}) {
        for (const std::string kernel : {"skip", "pick"}) {
            CHECK_THAT(text, has("The first NaN in " + kernel) && has(at(kernel)) && has("thread (21,0,0)"));
            CHECK(address_in(text) % 0x10000 == (std::uint64_t{22} * 16) - size);
            CHECK(debug.request("gpu/why")["line"] == debug.line(kernel));
            text = debug.move("continue").value("text", "");
        }
    }
    CHECK_THAT(text, has("The first NaN in products") && has(at("load")));
    CHECK(address_in(text) % 0x10000 == std::uint64_t{2} * ((256 * 8) + 77));
    CHECK_THAT(debug.move("continue").value("text", ""), has("A NaN was made by a matrix product " + at("product")));
    CHECK(debug.request("gpu/why")["line"] == debug.line("product"));
    debug.request("continue", {{"threadId", 1}});
    debug.end_as_with_no_debugger({program});
}

TEST_CASE("GPU: ignored NaNs: Triton's lanes out of range are no stop, and those in range are") {
    GpuRun debug("triton-masks", "python_masks.py");
    debug.request("setExceptionBreakpoints", {{"filters", {"gpu-nan"}}});
    debug.begin("launch", Json::object());
    const auto at = [](const std::string& name) {
        return fmt::format("at python_masks.py:{}, in block (5,0,0)", mark(fixture("samples/python_masks.py"), name));
    };
    CHECK_THAT(debug.run_to_stop().value("text", ""), has("A NaN was made by ") && has(at("entropy")));
    const std::string loaded = debug.move("continue").value("text", "");
    CHECK_THAT(loaded, has(at("norm")));
    // PyTorch aligns its tensors to 512 bytes.
    CHECK(address_in(loaded) % 512 == 677 * 4 % 512);
    CHECK_THAT(debug.move("continue").value("text", ""), has("A NaN was made by 0 / 0 " + at("late")));
    const std::string picked = debug.move("continue").value("text", "");
    CHECK_THAT(picked, has(at("picked")));
    CHECK(address_in(picked) % 512 == 677 * 4 % 512);
    CHECK(debug.run_to_exit() == 0);
    debug.finish_with_scripts_own_output();
}

TEST_CASE("GPU: ignored NaNs: nor are lanes whose values pass through other threads or a loop on their way") {
    GpuRun debug("triton-detours", "python_detours.py");
    debug.request("setExceptionBreakpoints", {{"filters", {"gpu-nan", "gpu-inf"}}});
    debug.begin("launch", Json::object());
    debug.start();
    std::vector<int> lines;
    while (debug.await_either("stopped", "exited") == "stopped") {
        const std::string text = debug.wait_for_stop().value("text", "");
        CAPTURE(text);
        CHECK_THAT(debug.output(), has("healthy"));
        CHECK_THAT(text, has(" was made by ") && has("in block (1,0,0)"));
        lines.push_back(debug.request("gpu/why")["line"]);
        CHECK(debug.frame().line == lines.back());
        // This is the first thread that has the broken row. Later warps have the rows out of range.
        if (contains(text, "-inf - -inf")) CHECK_THAT(text, has("thread (20,0,0)"));
        debug.request("continue", {{"threadId", 1}});
    }
    const auto line = [](const std::string& name) { return mark(fixture("samples/python_detours.py"), name); };
    CHECK(lines ==
          std::vector{line("transposed"), line("entropies"), line("entropies"), line("attention"), line("scale")});
    CHECK(debug.wait_for_exit() == 0);
    debug.finish_with_scripts_own_output();
}

TEST_CASE("GPU: ignored NaNs: nor is padding that a kernel hides, unless it has spoiled a sum") {
    GpuRun debug("triton-padding", "python_padding.py");
    debug.begin("launch", {{"stopOnNan", true}});
    const auto at = [](const std::string& name) {
        return fmt::format("at python_padding.py:{}, in block ", mark(fixture("samples/python_padding.py"), name));
    };
    std::string text = debug.run_to_stop().value("text", "");
    CHECK_THAT(debug.output(), has("healthy"));
    // The first thread of that block has rows out of range, and this one has the broken row.
    for (const std::string kernel : {"quantise", "largest_share", "route", "large_shares"}) {
        CHECK_THAT(text, has(at(kernel) + "(3,0,0) thread (16,0,0)") && !has("comes from padding"));
        text = debug.move("continue").value("text", "");
    }
    CHECK_THAT(text, has("0 / 0 in standard.py:") && has(at("forgetful")) && has("comes from padding"));
    CHECK(debug.frame().line == mark(fixture("samples/python_padding.py"), "forgetful"));
    CHECK(debug.run_to_exit() == 0);
    debug.finish_with_scripts_own_output();
}

TEST_CASE("GPU: ignored NaNs: padding that moves or meets weights is a stop only if it decides what is stored") {
    GpuRun debug("triton-hiding", "python_hiding.py");
    debug.request("setExceptionBreakpoints", {{"filters", {"gpu-nan", "gpu-inf"}}});
    debug.begin("launch", Json::object());
    debug.start();
    std::vector<int> lines;
    const auto line = [](const std::string& name) { return mark(fixture("samples/python_hiding.py"), name); };
    while (debug.await_either("stopped", "exited") == "stopped") {
        const std::string text = debug.wait_for_stop().value("text", "");
        CAPTURE(text);
        CHECK_THAT(debug.output(), has("healthy"));
        lines.push_back(debug.request("gpu/why")["line"]);
        // The logarithm counts only once the mask has let it through.
        CHECK(debug.frame().line == (lines.back() == line("masked_logarithms") ? line("powers") : lines.back()));
        CHECK(contains(text, "comes from padding") == (lines.back() == line("clipped")));
        // This thread has the broken row, and the first has rows out of range.
        if (lines.back() == line("weighted")) CHECK_THAT(text, has("0 / 0") && has("block (3,0,0) thread (32,0,0)"));
        debug.request("continue", {{"threadId", 1}});
    }
    CHECK(lines == std::vector{line("weighted"), line("projected"), line("narrowed"), line("looked_up"),
                               line("cosines"), line("scale"), line("shares"), line("persistent"),
                               line("masked_logarithms"), line("border"), line("clipped"), line("sigmoid"),
                               line("tangent")});
    CHECK(debug.wait_for_exit() == 0);
    debug.finish_with_scripts_own_output();
}

}  // namespace gpudap::test
