// Where cuda-gdb by itself shows a wrong value, the adapter shows the right one, or none and the reason.
#include "on-gpu/gpu_run.hpp"
#include "support/background.hpp"

namespace gpudap::test {
namespace {

/// The sample is stopped on the host after its kernel, or in that kernel.
class Pointers : public GpuRun {
public:
    Pointers(const std::string& scenario, const std::string& mark) : GpuRun(scenario, "pointers") {
        launch();
        break_at({line(mark)});
        run_to_stop();
    }

    std::string value(const std::string& expression) { return frame().evaluate(expression).value; }
};

}  // namespace

TEST_CASE("GPU: pointers of any type are followed from the host") {
    Pointers debug("any-pointer", "host");
    CHECK(debug.value("halves[1]") == "1.5");
    CHECK(debug.value("halves[1] + halves[2] > 3 && brains[1] < 0") == "true");
    CHECK(debug.value("__half2float(halves[3])") == "2.5");
    CHECK(debug.value("halves,4") == "{1, 1.5, 2, 2.5}");
    CHECK(debug.value("rows[1],2") == "{2, 2.5}");
    CHECK(debug.value("brains,2") == "{2.5, -7}");
    CHECK(debug.value("boxes[1]") == "{item = 2.5, count = 10, sides = {5, 6}}");
    CHECK(debug.value("boxes->sides[1]") == "4");
    CHECK(debug.value("table[1][1]") == "4");
    CHECK(debug.value("sizeof(halves[0])") == "2");
    CHECK_THAT(debug.console("print halves[0]@3"), has("= {1, 1.5, 2}"));

    const Frame frame = debug.frame();
    CHECK(frame.variable("halves").children().at(0).value == "1");
    CHECK(frame.variable("boxes").children().at(0)["sides"]["[1]"].value == "4");
    CHECK(frame.variable("table").children().at(0).children().at(0).value == "1");
    CHECK(frame.evaluate("boxes,2")["[1]"]["item"].value == "2.5");
    for (const char* const many : {"halves,2000", "halves,40000"})
        CHECK(frame.evaluate(many).children({{"start", 1503}, {"count", 1}}).at(0).value == "2.5");
    for (const char* const start : {"halves", "halves,4", "&halves[0]"})
        CHECK(debug.read_memory(frame.evaluate(start).memory, 4) == "00 3c 00 3e");
    const TemporaryFolder folder;
    CHECK_THAT(debug.console("gpu dump brains 2 " + folder / "brains.csv"), has("Minimum -7, maximum 2.5"));

    CHECK(debug.value("halves[1] = 9") == "9");
    CHECK(frame.evaluate("boxes[1]").set("count", "12").value == "12");
    debug.console("set var boxes[1].item = halves[1]");
    CHECK(debug.value("boxes[1]") == "{item = 9, count = 12, sides = {5, 6}}");
    CHECK(debug.value("halves,3") == "{1, 9, 2}");
    debug.finish();
}

TEST_CASE("GPU: device memory never reads as zeros from the host") {
    Pointers debug("no-zeros", "host");
    CHECK_THAT(debug.console("x/4fw floats"), has(":\t1\t2\t3\t4"));
    CHECK_THROWS_WITH(debug.console("x/4fw"), has("Give an address"));
    CHECK_THAT(debug.console("x/2fw table[1]"), has(":\t3\t4"));
    CHECK_THAT(debug.console("x/2dh boxes[1].sides"), has(":\t5\t6"));
    CHECK_THAT(debug.console("x/2s text"), has(":\t\"hello\"\n") && has(":\t\"you\""));
    CHECK_THAT(debug.console("x/2dw zeros"), has(":\t0\t0"));
    CHECK(debug.console("output floats[2]") == "3");
    CHECK(debug.console(R"(printf "%.1f%% %s %s %g\n", floats[1], text, from_host.note, halves[1])") ==
          "2.0% hello host 1.5");
    CHECK_THAT(debug.console("call floats[4]"), has("= 5"));
    CHECK_THROWS_WITH(debug.console("-exec find /w floats, +32, 0"), has("gpu dump"));
    CHECK_THROWS_WITH(debug.console("-exec display floats[0]"), has("Add a watch"));

    CHECK(debug.value("floats[k++]") == "2");
    CHECK(debug.value("halves[k++]") == "2");
    CHECK(debug.value("k") == "3");
    CHECK(debug.value("k = 0, floats[k]") == "1");
    CHECK_THROWS_WITH(debug.value("k && floats[k++]"), has("depends on a condition"));
    CHECK(debug.value("k") == "0");

    CHECK(debug.value("second") == "2");
    CHECK(debug.value("second + 1") == "3");
    CHECK_THAT(debug.frame().local("second"), has(": 2"));
    CHECK_THAT(debug.console("print second"), has(" 2"));

    CHECK(debug.value("zeros[1]") == "0");
    for (const char* const read : {"freed[3]", "freed,4", "x/4f freed", "print *freed", "gpu dump freed 4 freed.csv"})
        CHECK_THROWS_WITH(debug.console(read), has("has been freed"));
    const Variable freed = debug.frame().variable("freed");
    CHECK_THAT(freed.children().at(0).value, has("has been freed"));
    CHECK_THROWS_WITH(debug.read_memory(freed.memory, 4), has("has been freed"));
    CHECK(debug.value("&freed[0]") == freed.value);
    CHECK_THAT(debug.frame().local("freed_text"), has("<freed"));
    debug.finish();
}

TEST_CASE("GPU: a small buffer has no value once it is freed, however many follow it and whatever takes a part of it") {
    GpuRun debug("freed", "freed");
    debug.launch();
    debug.break_at({debug.line("end")});
    debug.run_to_stop();
    const Frame frame = debug.frame();
    CHECK(frame.evaluate("reused == small[0]").value == "true");
    CHECK(frame.evaluate("reused[0]").value == "1");
    CHECK(frame.evaluate("kept[1023]").value == "1");
    for (const char* const read : {"small[0][512]", "small[1][0]", "small[399][1023]"})
        CHECK_THROWS_WITH(frame.evaluate(read), has("has been freed"));
    CHECK_THROWS_WITH(frame.evaluate("large[0]"), has("has been freed") || has("Cannot access memory"));
    debug.finish();
}

TEST_CASE("GPU: when the driver's reports lag, a new buffer is there, a freed one is not, and the exit is clean") {
    GpuRun debug("lagging", "lagging");
    debug.launch();
    debug.break_at({debug.line("plain"), debug.line("pooled"), debug.line("freed")});
    debug.run_to_stop();
    CHECK(debug.frame().evaluate("(int)plain[5]").value == "7");
    debug.move("continue");
    CHECK(debug.frame().evaluate("(int)pooled[5]").value == "9");
    debug.move("continue");
    CHECK_THROWS_WITH(debug.frame().evaluate("plain[5]"), has("has been freed") || has("Cannot access memory"));
    debug.break_at({});
    CHECK(debug.run_to_exit() == 0);
    CHECK(debug.count_events("stopped") == 3);
    debug.finish();
}

TEST_CASE("GPU: after an attach, freed memory shows what a kernel reads there, or nothing") {
    GpuRun debug("freed-attach", "freed");
    std::optional<Background> program;
    Json config = {{"stopOnEntry", true}};
    if (GpuRun::is_live()) {
        config["pid"] = program.emplace(std::vector<std::string>{debug.folder() + "/freed", "waits"}).pid();
        program->wait_for("ready");
    }
    debug.begin("attach", config);
    debug.run_to_stop();
    const Frame frame = debug.main_frame();
    CHECK(frame.local("seen_by_kernel") == "107");
    CHECK(frame.evaluate("small[7][0]").value == "107");
    CHECK_THROWS_WITH(frame.evaluate("large[0]"), has("has been freed") && has("only after a step"));
    debug.finish();
}

TEST_CASE("GPU: the text beside a pointer is the device's, from either side") {
    Pointers debug("pointer-text", "kernel");
    // A combined matcher only refers to its parts.
    const auto has_text = has(R"( "hello", note = )");
    const auto has_note = has(R"( "you"})");
    const auto both = has_text && has_note;
    CHECK_THAT(debug.frame().local("own"), both);
    CHECK_THAT(debug.value("*named"), both);
    CHECK_THAT(debug.console("print own"), both);
    CHECK_THAT(debug.console("info args"), has(R"( "hello")"));
    CHECK_THAT(debug.console("x/s word"), has(":\t\"ok\""));
    CHECK(debug.console(R"(printf "%s %s\n", text, word)") == "hello ok");
    CHECK_THAT(debug.console("gpu across own"), !has(R"("")"));

    debug.break_at({debug.line("host")});
    debug.move("continue");
    CHECK_THAT(debug.frame().local("from_host"), has(R"( "hello", note = )") && has(R"( "host"})"));
    CHECK_THAT(debug.value("*named"), both);
    CHECK_THAT(debug.console("print *named"), both);
    CHECK_THAT(debug.console("print text"), has(R"( "hello")"));
    debug.finish();
}

TEST_CASE("GPU: in a kernel, a name is never the host's variable, and a reference has its referent's address") {
    Pointers debug("kernel-names", "kernel");
    CHECK(debug.value("on_device + in_constant + in_managed") == "36");
    CHECK(debug.value("scale * green + threadIdx.x + warpSize") == "42");
    for (const char* const use : {"on_host", "on_host + 1", "on_host = 1", "print on_host", "gpu across on_host"})
        CHECK_THROWS_WITH(debug.console(use), has("The kernel has no 'on_host' here"));
    CHECK_THROWS_WITH(debug.value("index == 5"), has("The kernel has no 'index' here"));
    CHECK(debug.main_frame().evaluate("on_host").value == "1234");

    const Frame frame = debug.frame();
    CHECK(debug.read_memory(frame.evaluate("&view.count").memory, 4) == "15 00 00 00");
    CHECK(debug.read_memory(frame.evaluate("&view.named").memory, 4) == "02 00 00 00");
    CHECK(debug.read_memory(frame.variable("view")["named"].memory, 4) == "02 00 00 00");
    CHECK(debug.value("*&view.count") == "21");
    CHECK_THAT(debug.console("x/1dw &view.count"), has(":\t21"));
    debug.finish();
}

TEST_CASE("GPU: a kernel's condition and log message do not read the host's variable") {
    GpuRun debug("host-name-in-condition", "pointers");
    debug.launch();
    debug.break_at({{{"line", debug.line("kernel") - 1}, {"logMessage", "{on_device} {on_host}"}},
                    debug.when("kernel", "on_host == 5")});
    const std::string said = debug.run_to_stop().dump();
    CHECK(debug.frame().line == debug.line("kernel"));
    CHECK_THAT(said + debug.notices(), has("cannot be evaluated in this thread: The kernel has no 'on_host' here"));
    CHECK_THAT(debug.notices(), has("11 <The kernel has no 'on_host' here"));
    debug.finish();
}

TEST_CASE("GPU: a loop's counter is not shown once the warp has run on past its fault") {
    GpuRun debug("overwritten", "overwritten");
    debug.launch({"loop"});
    debug.run_to_stop();
    // The warp may halt at an instruction where the counter is in no register at all.
    CHECK_THAT(debug.frame().local("lap"),
               has("<may have been overwritten since the fault>") || has("<optimized out>"));
    CHECK_THAT(debug.thread_name(), has("thread (" + debug.frame().local("i") + ",0,0)"));
    debug.finish();
}

TEST_CASE("GPU: Triton stops at a condition, and its names are not the host's") {
    GpuRun debug("triton", "triton_kernel.py");
    const std::string script = debug.folder() + "/triton_kernel.py";
    debug.begin("launch", {{"env", {{"TRITON_CACHE_DIR", debug.folder() + "/triton-cache"}}}});
    const int line = mark(fixture("samples/triton_kernel.py"), "double");
    debug.Debug::break_at(script, {{{"line", line}, {"condition", "blockIdx.x == 5 && threadIdx.x == 37"}}});
    CHECK(debug.run_to_stop()["reason"] == "breakpoint");
    CHECK_THAT(debug.thread_name(), has("scale block (5,0,0) thread (37,0,0)"));
    CHECK(debug.frame().line == line);
    CHECK(debug.frame().evaluate("blockIdx.x * blockDim.x + threadIdx.x").value == "677");
    CHECK(debug.frame().local("arg2") == "0x400");
    // One of PyTorch's libraries has a global of this name.
    CHECK_THROWS_WITH(debug.frame().evaluate("pid"), has("The kernel has no 'pid' here"));
    debug.Debug::break_at(script, {});
    CHECK(debug.run_to_exit() == 0);
    CHECK_THAT(debug.output(), has("element 677 is 1355"));
    debug.finish();
}

TEST_CASE("GPU: a cast to a pointer reads and writes its operand's address space, in conditions too") {
    GpuRun debug("pointer-casts", "kinds");
    debug.launch();
    debug.break_at({debug.when("printed", "*(unsigned*)own == 5 && ((unsigned*)board)[threadIdx.x] == 105")});
    CHECK_FALSE(debug.run_to_stop().contains("text"));
    CHECK_THAT(debug.thread_name(), has("thread (5,0,0)"));
    const Frame frame = debug.frame();
    CHECK(frame.evaluate("*(unsigned*)into_shared").value == "101");
    CHECK(frame.evaluate("((unsigned*)into_local)[3]").value == "3");
    CHECK(frame.evaluate("((unsigned*)primes)[2]").value == "5");
    CHECK(frame.evaluate("((unsigned*)counters)[0]").value == "40");
    debug.request("setExpression",
                  {{"expression", "((unsigned short*)halves)[1]"}, {"value", "0x3c00"}, {"frameId", frame.id}});
    CHECK(debug.frame().evaluate("halves[1]").value == "1");
    CHECK(debug.frame().evaluate("((half*)(void*)halves)[1]").value == "1");
    CHECK(debug.frame().evaluate("((__half2*)halves)->y").value == "1");
    CHECK(debug.frame().evaluate("*(__half2*)halves")["y"].value == "1");
    CHECK_THROWS(debug.frame().evaluate("((__half2*)halves)->y = 2", "repl"));
    debug.frame().evaluate("*(unsigned*)into_shared = 7", "repl");
    CHECK(debug.frame().evaluate("board[1]").value == "7");
    debug.finish();
}

}  // namespace gpudap::test
