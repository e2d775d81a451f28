// Data breakpoints and NaNs in the instructions for tensor cores. These run live only on Hopper.
#include <fmt/format.h>

#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {
namespace {

/// This is a run of tiles.cu that has stopped before its first launch.
class Tiles : public GpuRun {
public:
    Tiles(const std::string& scenario, const std::string& variant, const std::string& mode = "writes")
        : GpuRun("tiles-" + scenario + variant, "tiles"), command_{folder() + "/tiles" + variant, mode} {
        begin("launch", {{"program", command_[0]}, {"args", {mode}}});
        break_at({line("first")});
        run_to_stop();
    }

    void in_console(const std::string& text) { frame().evaluate(text, "repl"); }
    std::string next_at(const std::string& name) {
        const std::string text = move("continue").value("text", "");
        CAPTURE(name, command_[0]);
        CHECK_THAT(text, has("at tiles.cu:" + std::to_string(line(name)) + ", in block"));
        return text;
    }
    void run_to_same_end() {
        request("continue", {{"threadId", 1}});
        end_as_with_no_debugger(command_);
    }

private:
    std::vector<std::string> command_;
};

}  // namespace

TEST_CASE("GPU: tensors: a watch stops at a matrix store, a bulk copy and the one tile that holds its element") {
    Tiles debug("element", GENERATE("", "-optimised"));
    // This is row 37 and column 2, which the last tile of row 36 would reach if it were not cut off at the edge.
    debug.in_console("gpu watch out[2370]");
    CHECK_THAT(debug.next_at("store"),
               has("out[2370] has changed from 0 to 16, by its warp's matrix store at") && has("block (0,2,0)"));
    CHECK_THAT(debug.next_at("bulk"), has("out[2370] has changed from 16 to 322, by an asynchronous copy at") &&
                                          has("block (2,0,0) thread (7,0,0)"));
    CHECK_THAT(debug.next_at("box"),
               has("out[2370] has changed from 322 to 0, by an asynchronous copy at") && has("block (0,4,0)"));
    debug.run_to_same_end();
}

TEST_CASE("GPU: tensors: an optimised kernel's arguments can be searched and watched, even in half precision") {
    Tiles debug("arguments", "-optimised");
    debug.break_at({debug.line("load")});
    debug.move("continue");
    debug.break_at({});
    CHECK_THAT(debug.console("gpu find arg0 4096 where value == 1"), has("4,096 of 4,096 elements"));
    CHECK_THAT(debug.console("gpu watch arg0[5]"), has("Watching arg0[5]: 2 bytes."));
    CHECK_THAT(debug.console("gpu watch ((half*)arg1)[4741]"), has("2 bytes."));
    CHECK_THAT(debug.next_at("bulk"), has("((half*)arg1)[4741] has changed from 2.75 to 3.81"));
    debug.in_console("gpu unwatch");
    debug.run_to_same_end();
}

TEST_CASE("GPU: tensors: a watch on reads stops at a matrix load, and at the very elements of a box") {
    Tiles debug("reads", GENERATE("", "-optimised"));
    debug.in_console("gpu watch read in[2377]");
    debug.in_console("gpu watch read out + 1536 1024 if $index % 64 >= 3");
    for (int block = 0; block < 4; ++block)
        CHECK_THAT(debug.next_at("load"), has("in[2377] has been read, and holds 1, by its warp's matrix load at"));
    std::string elements;
    for (const char* const index : {"67", "195", "579", "707"})
        elements +=
            std::string(elements.empty() ? "" : "; ") + "(out + 1536)[" + index + "] has been read, and holds 0";
    CHECK(debug.next_at("strided").starts_with(elements + ", by an asynchronous copy at"));
    debug.run_to_same_end();
}

TEST_CASE("GPU: tensors: a watch on shared memory stops at a store of rows, and at another block's writes") {
    Tiles debug("shared", "");
    debug.in_console("gpu watch in[0]");
    debug.break_at({debug.when("rows", "blockIdx.x == 2 && threadIdx.x == 0")});
    CHECK(debug.move("continue")["reason"] == "breakpoint");
    debug.in_console("gpu watch cells[5]");
    CHECK_THAT(debug.next_at("rows"), has("cells[5] has changed from 0 to 5, by its warp's") && has("block (2,0,0)"));
    CHECK_THAT(debug.next_at("remote"), has("from 5 to 103, at") && has("block (3,0,0) thread (5,0,0)"));
    CHECK_THAT(debug.next_at("multicast"), has("cells[5] has changed from 103 to 0, by an asynchronous copy") &&
                                               has("block (3,0,0) thread (0,0,0)"));
    debug.run_to_same_end();
}

TEST_CASE("GPU: tensors: a small copy shows its values, and reads no further than it is told") {
    Tiles debug("small", GENERATE("", "-optimised"), "rare");
    debug.in_console("gpu watch read out[2]");
    // This is in the image, but just past the pixels that its copy takes.
    debug.in_console("gpu watch read out[32]");
    CHECK_THAT(debug.next_at("small"), has("out[2] has been read, and holds 102, by an asynchronous copy at") &&
                                           has("block (0,0,0) thread (0,0,0)"));
    CHECK_THAT(debug.next_at("columns"), has("out[2] has been read, and holds 102, by an asynchronous copy at"));
    debug.run_to_same_end();
}

TEST_CASE("GPU: tensors: a watch on shared memory stops at the rarer ways to read and write it") {
    Tiles debug("rare", "", "rare");
    debug.in_console("gpu watch access in[0]");
    debug.break_at({debug.when("ready", "blockIdx.x == 0 && threadIdx.x == 0")});
    CHECK(debug.move("continue")["reason"] == "breakpoint");
    debug.in_console("gpu watch access cells + 5 2");
    // The last of these lies just past the columns.
    debug.in_console("gpu watch cells + 31 2");
    CHECK_THAT(debug.next_at("small"), has("[0] has changed from 7 to 101; ") &&
                                           has("[1] has changed from 7 to 0, by an asynchronous copy") &&
                                           has("thread (1,0,0)"));
    CHECK_THAT(debug.next_at("matrix"), has("[0] has been read, and holds 101; ") && has("by its warp's matrix load"));
    CHECK_THAT(debug.next_at("sent"), has("[0] has changed from 101 to 9, at") && has("block (1,0,0)"));
    CHECK_THAT(debug.next_at("columns"),
               has("[0] has changed from 9 to 0; (cells + 5)[1] has been written, and still holds 0"));
    CHECK_THAT(debug.next_at("columns"), has("(cells + 31)[0] has changed from 7 to 0, by an asynchronous copy at"));
    debug.run_to_same_end();
}

TEST_CASE("GPU: tensors: a watch on reads stops in each warp whose product has that element as a factor") {
    const std::string variant = GENERATE("", "-optimised");
    Tiles debug("factors", variant, "products");
    debug.in_console("gpu watch read in[845]");
    debug.next_at("factors");
    // A block's shared memory starts after a kilobyte of the driver's. Row 53 of the first factor is the last warp's.
    debug.in_console("gpu watch read *(@shared short*)(1024 + 2 * 845)");
    debug.in_console("gpu watch read *(@shared short*)(1024 + 2 * 1147)");
    std::multiset<std::pair<bool, int>> readers;
    for (int stop = 0; stop < 5; ++stop) {
        const std::string text = debug.next_at("product");
        CHECK_THAT(text, has("has been read, and holds 15360, by its warp's matrix product at"));
        readers.emplace(text.find("845") != std::string::npos,
                        debug.request("gpu/focus", Json::object())["thread"][0].get<int>() / 32);
    }
    CHECK(readers == std::multiset<std::pair<bool, int>>{{false, 0}, {false, 1}, {false, 2}, {false, 3}, {true, 3}});
    debug.run_to_same_end();
}

TEST_CASE("GPU: tensors: a NaN that a product makes is told from one in its factors, which has its address") {
    const std::string variant = GENERATE("", "-optimised");
    const auto [side, element] = GENERATE(table<std::string, int>({{"left", 845}, {"right", 1147}}));
    Tiles debug("nans-" + side, variant, side);
    const std::uint64_t in = std::stoull(debug.frame().evaluate("(unsigned long)in").value);
    debug.request("setExceptionBreakpoints", {{"filters", {"gpu-nan"}}});
    const auto address_in = [](const std::string& text) {
        return std::stoull(text.substr(text.find("0x")), nullptr, 16);
    };
    const std::string loaded = debug.next_at("load");
    REQUIRE_THAT(loaded, has("The first NaN in fragments has come from memory at 0x"));
    CHECK(address_in(loaded) == in + (std::uint64_t{2} * 2377));
    CHECK_THAT(debug.next_at("product"), has("A NaN was made by a matrix product at"));
    const std::string met = debug.next_at("product");
    REQUIRE_THAT(met, has("The first NaN in group_meets has come from shared memory at 0x"));
    // A block's shared memory starts after a kilobyte of the driver's.
    CHECK(address_in(met) == 1024 + (2 * static_cast<std::uint64_t>(element)));
    debug.run_to_same_end();
}

TEST_CASE("GPU: tensors: a condition finds one value among those that Triton stores and adds as tiles") {
    GpuRun debug("triton-tiles", "python_tiles.py");
    const auto line_of = [](const std::string& name) { return mark(fixture("samples/python_tiles.py"), name); };
    const std::string script = debug.folder() + "/python_tiles.py";
    debug.begin("launch", Json::object());
    debug.Debug::break_at(script, {{{"line", line_of("clear")}}});
    debug.run_to_stop();
    debug.Debug::break_at(script, {});
    debug.frame().evaluate("gpu watch (float*)arg0 8192 if $index == 4321 && $new > $old", "repl");
    CHECK_THAT(debug.move("continue").value("text", ""),
               has(fmt::format(
                   "[4321] has changed from 0 to 8642, by an asynchronous copy at python_tiles.py:{}, in block (2,1,0)",
                   line_of("store"))));
    CHECK_THAT(
        debug.move("continue").value("text", ""),
        has(fmt::format("[4321] has changed from 8642 to 12963, by an asynchronous reduction at python_tiles.py:{},",
                        line_of("add"))));
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
    CHECK(debug.output() == "True\n");
}

TEST_CASE("GPU: tensors: in Triton's pipelined product, no NaN among the factors is taken for one that was made") {
    GpuRun debug("triton-products", "python_products.py");
    debug.begin("launch", {{"stopOnNan", true}});
    CHECK_THAT(debug.run_to_stop().value("text", ""), has("The first NaN in product has come from shared memory at"));
    const std::string line = std::to_string(mark(fixture("samples/python_products.py"), "product"));
    CHECK_THAT(debug.move("continue").value("text", ""),
               has("A NaN was made by a matrix product at python_products.py:" + line + ", in block (1,0,0)"));
    CHECK(debug.run_to_exit() == 0);
    debug.finish_with_scripts_own_output();
}

}  // namespace gpudap::test
