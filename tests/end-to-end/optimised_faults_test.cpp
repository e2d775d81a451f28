// fixtures/README.md has the truth of each dump.
#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

std::vector<std::string> names_and_lines(const std::vector<Frame>& stack) {
    std::vector<std::string> rows;
    rows.reserve(stack.size());
    for (const Frame& frame : stack) rows.push_back(frame.name + ":" + std::to_string(frame.line));
    return rows;
}

}  // namespace

TEST_CASE("optimised faults: an inlined call is a frame, and the kernel has its arguments") {
    Core debug("opt-fault");
    CHECK(names_and_lines(debug.stack()) == std::vector<std::string>{"fetch:6", "embed:14"});
    CHECK(debug.frame(1).local("arg3") == "64");
    CHECK(debug.frame(1).variable("arg0").type == "float const*");
    CHECK(debug.frame(1).evaluate("arg4 + 1").value == "101");
    CHECK_THAT(debug.stop.value("text", ""),
               has("fetch at opt.cu:6, inlined into embed at opt.cu:14") && has("warp 1 of block (19,0,0)"));
    CHECK_THAT(debug.console("gpu where"), has("opt.cu:6: 32 threads: block 19 threads 32-63"));
    debug.finish();
}

TEST_CASE("optimised faults: a module's later functions have their inlined calls too") {
    Core debug("inlined-calls");
    CHECK(names_and_lines(debug.stack()) == std::vector<std::string>{"gather:36", "through:40", "calls:44"});
    CHECK(debug.frame(0).scope("Locals").children().empty());
    // The recipe for Triton reads a tensor so, through an argument that is only a number.
    CHECK(debug.frame(2).evaluate("(float*)(unsigned long)arg0,2").value == "{1, 1}");
    CHECK(debug.frame(2).scope("Locals").children().size() == 2);
    debug.finish();
}

TEST_CASE("optimised faults: the kernel's arguments name buffers") {
    Core debug("inlined-calls");
    const Frame frame = debug.frame(2);
    for (const std::string buffer : {"arg0", "(float*)(unsigned long)arg0", "arg0 + 1", "&arg0[1]"}) {
        CAPTURE(buffer);
        CHECK_THAT(frame.evaluate("gpu find " + buffer + " 2 where value == arg0[index]", "repl").value,
                   has("2 of 2 elements meet the condition."));
        const TemporaryFolder folder;
        CHECK_THAT(frame.evaluate("gpu dump " + buffer + " 2 " + (folder / "numbers.csv"), "repl").value,
                   has("Wrote 2 elements of type float") && has("Minimum 1, maximum 1"));
    }
    debug.finish();
}

TEST_CASE("optimised faults: traps, asserts and libraries' kernels are explained") {
    const auto [core, line, block, culprits, words] = GENERATE(table<std::string, int, int, Json, std::string>({
        {"opt-assert", 11, 19, Json{{32, 63}}, "The assert at opt.cu:11 is: id < vocab"},
        {"trap", 6, 2, Json{{41, 41}}, "ended itself with a trap"},
        {"torch-assert", 16, 41, Json{{0, 31}}, "IndexKernelUtils.cu:16 is: ind >=0 && ind < ind_dim_size"},
        {"triton", 8, 5, Json{{37, 37}}, "thread 37 used the address 0x8001b7e00000"},
        {"thrust", 11, 2, Json{{101, 101}}, "is 536870912 in thread 101"},
        {"inlined-asserts", 17, 2, Json{{77, 77}}, "too, at inlined.cu:17: 3 threads"},
        {"inlined-many", 11, 2, Json{{77, 77}}, "block 1 threads 72-73; block 0 thread 70"},
        {"unseen/border", 256, 0, Json{{0, 31}}, "inlined into shift_up"},
        {"unseen/carved", 65, 3, Json{{50, 50}}, "not a multiple of 8"},
        {"unseen/chain", 213, 3, Json{{25, 25}}, "null pointer"},
        {"unseen/delay", 130, 2, Json{{13, 13}}, "inlined into History::echo"},
        {"unseen/opcode", 192, 1, Json{{32, 63}}, "block (1,1,0)"},
        {"unseen/packed", 37, 3, Json{{0, 9}}, "not a multiple of 4"},
        {"unseen/paged", 89, 2, Json{{112, 127}}, "A read of 16 bytes"},
        {"unseen/palette", 108, 1, Json{{99, 99}}, "used the address 0x40320"},
        {"unseen/pitch", 18, 0, Json{{32, 63}}, "not a multiple of 16"},
        {"unseen/softmax", 169, 3, Json{{80, 87}}, "the weights overflow"},
        {"unseen/tail", 147, 2, Json{{61, 63}}, "inlined into tile_sum"},
    }));
    INFO(core);
    Core debug(core);
    CHECK(debug.stop["reason"] == "exception");
    const Json why = debug.request("gpu/why");
    CHECK(why["line"] == line);
    CHECK(why["thread"]["block"][0] == block);
    CHECK(why["culprits"] == culprits);
    CHECK_THAT(why.value("text", ""), has(words) && !has("-lineinfo") && !has("'r'"));
    for (const Frame& frame : debug.stack()) CHECK_THAT(frame.name, !has("returned") && !has("<"));
    CHECK(debug.thread_name().size() < 64);
    debug.finish();
}

TEST_CASE("optimised faults: one that has left no thread still has its line") {
    const TemporaryFolder folder;
    // This is constructed: the focus and the kernels are cut out of cuda-gdb's answers.
    const std::string debugger = folder.script("debugger", R"(cuda-gdb "$@" | sed -u \
        's/\^connected,CudaFocus={[^}]*},\(.*\),frame=.*/^connected,\1/; s/\(InfoCudaKernelsTable={.*body=\)\[.*/\1[]}/')");
    Core debug("opt-fault", {{"debuggerPath", debugger}});
    CHECK(debug.stop["reason"] == "exception");
    CHECK_THAT(debug.stop.value("text", ""), has("at opt.cu:6. Its warp has exited"));
    const Json why = debug.request("gpu/why");
    CHECK((why["kind"] == "fault" && why["line"] == 6 && why["warpExited"] == true && !why.contains("thread")));
    debug.finish();
}

TEST_CASE("optimised faults: a kernel's whole name is one step away") {
    Core debug("thrust");
    CHECK(debug.thread_name() == "GPU: transform_kernel block (2,0,0) thread (101,0,0)");
    CHECK_THAT(debug.frame().scope("GPU")["kernel name"].value, has("transform_kernel<") && has("CUB_"));
    const Json kernel = debug.request("gpu/kernels")["kernels"][0];
    CHECK(kernel["shortName"] == "cub::detail::transform::transform_kernel");
    CHECK_THAT(kernel.value("name", ""), has("transform_kernel<"));
    debug.finish();
}

}  // namespace gpudap::test
