#include "on-gpu/gpu_run.hpp"

namespace gpudap::test {

TEST_CASE("GPU: global and shared memory are read and written from both sides") {
    GpuRun debug("memory", "reduce");
    debug.launch();
    debug.break_at({debug.line("launch"), debug.line("filled")});
    debug.run_to_stop();
    const std::string from_host = debug.frame().variable("in").memory;
    CHECK(debug.read_memory(from_host, 8) == "00 00 00 00 00 00 00 3f");
    debug.write_memory(from_host, "00 00 20 41", 12);
    CHECK(debug.frame().evaluate("in[3]").value == "10");
    CHECK(debug.request("dataBreakpointInfo", {{"name", "in[3]"}})["dataId"].is_string());

    debug.move("continue");
    debug.console("gpu focus block 0 thread 0");
    const Frame kernel = debug.frame();
    const std::string from_gpu = kernel.variable("in").memory;
    const std::string tile = kernel.variable("tile").memory;
    CHECK(debug.read_memory(from_gpu, 8) == "00 00 00 00 00 00 00 3f");
    CHECK(debug.read_memory(debug.main_frame().variable("in").memory, 8) == "00 00 00 00 00 00 00 3f");
    CHECK(debug.read_memory(tile, 4) == "00 00 80 3f");
    debug.write_memory(from_gpu, "01 02 03 04 05");
    CHECK(debug.read_memory(from_host, 6) == "01 02 03 04 05 00");
    debug.console("gpu focus block 1");
    debug.write_memory(tile, "00 00 00 40");
    CHECK(debug.read_memory(tile, 4) == "00 00 00 40");
    CHECK(debug.frame().evaluate("tile[0]").value == "129");
    // The allocation's 2 MiB end here, though the host could read on.
    CHECK(debug.request(
              "readMemory",
              {{"memoryReference", from_host}, {"offset", (2 << 20) - 3}, {"count", 10}})["unreadableBytes"] == 7);

    debug.break_at({});
    CHECK(debug.run_to_exit() == 0);
    CHECK(debug.output() == "first tile value 2\nblock 0 sums to 8146 (cudaSuccess)\n");
    debug.finish();
}

TEST_CASE("GPU: every address space and every small type is read, and can be set") {
    GpuRun debug("kinds", "kinds");
    debug.launch();
    debug.break_at({debug.line("triple"), debug.line("store")});
    debug.run_to_stop();
    debug.console("gpu focus thread 5");
    CHECK(debug.frame().name == "triple");
    debug.move("stepOut");
    CHECK(debug.frame().local("(return value)") == "15");
    debug.move("continue");
    CHECK(debug.frame().name == "triple");
    debug.move("continue");

    const Frame frame = debug.frame();
    const Variable locals = frame.scope("Locals");
    CHECK(locals["half"].value == "1.5");
    CHECK(locals["brain"].value == "-2.75");
    CHECK(locals["pair"].value == "{x = 0.25, y = 8}");
    CHECK(locals["size"].value == "{x = 4, y = 2, z = 1}");
    CHECK(locals["particle"]["position"].value == "{x = 1, y = 2.5, z = -3}");
    for (const auto& [name, bytes] : {std::pair{"own", "05 00"},
                                      {"into_local", "05 00"},
                                      {"board", "64 00"},
                                      {"into_shared", "65 00"},
                                      {"primes", "02 00"},
                                      {"into_constant", "02 00"},
                                      {"counters", "28 00"}}) {
        INFO(name);
        const std::string reference = frame.evaluate(name).memory;
        CHECK(debug.read_memory(reference, 2) == bytes);
        debug.write_memory(reference, "09", 3);
        CHECK(frame.evaluate(std::string(name) + "[0] >> 24").value == "9");
        debug.write_memory(reference, "00", 3);
    }
    CHECK(frame.scope("Locals").set("whole", "77").value == "77");
    CHECK(frame.variable("particle")["position"].set("y", "4").value == "4");
    CHECK(frame.variable("board").set("[1]", "1000").value == "1000");
    CHECK(frame.evaluate("whole,x").value == "0x4d");
    debug.move("next");
    CHECK(debug.frame().evaluate("halves[5]").value == "1090");
    debug.finish();
}

TEST_CASE("GPU: a member of a struct on the device is set from the host, bit-fields too") {
    GpuRun debug("set-from-host", "memory");
    debug.launch();
    debug.break_at({debug.line("filled")});
    debug.run_to_stop();
    const Frame frame = debug.frame();
    const Variable second = frame.variable("pairs").children().at(0)["next"].children().at(0);
    CHECK(second.set("high", "7").value == "7");
    CHECK(second["list"].set("[0]", "12").value == "12");
    CHECK(frame.evaluate(second["high"].evaluate_name).value == "7");
    CHECK(debug.request("setExpression", {{"expression", "pairs[1].second"}, {"value", "pairs->first + 1"}})["value"] ==
          "5");
    CHECK_THAT(frame.evaluate("pairs[1]").value, has("second = 5, low = 3, high = 7, list = {12, 55}"));
    debug.finish();
}

TEST_CASE("GPU: SASS is shown from either side, stepped, and stopped in") {
    GpuRun debug("instructions", "reduce");
    debug.launch();
    // Where the branches have met again: one step of a divergent lane may be several instructions.
    const int line = debug.line("odd") + 2;
    debug.break_at({line});
    debug.run_to_stop();
    debug.break_at({});
    const Frame frame = debug.frame();
    const Json code = debug.disassemble(frame.address, -8, 12);
    CHECK(code[8]["line"] == line);
    CHECK_THAT(code.dump(), has("FADD"));
    CHECK_THAT(debug.disassemble(debug.main_frame().address, -1, 1)[0].value("instruction", ""), has("call"));
    CHECK(frame.scope("Registers")["Special"]["pc"].value == frame.address);
    const int even = debug.line("even");
    CHECK(debug
              .request("breakpointLocations",
                       {{"source", frame.source}, {"line", even}, {"endLine", even + 2}})["breakpoints"]
              .size() >= 2);

    const auto address = [&debug] { return std::stoull(debug.frame().address, nullptr, 16); };
    const auto start = address();
    debug.step_instruction("next");
    debug.step_instruction("stepIn");
    CHECK(address() == start + 32);
    debug.request("setInstructionBreakpoints",
                  {{"breakpoints", {{{"instructionReference", frame.address}, {"offset", 48}}}}});
    CHECK(debug.move("continue")["reason"] == "instruction breakpoint");
    CHECK(address() == start + 48);
    debug.finish();
}

TEST_CASE("GPU: logpoints and hit counts pass in a kernel, and a console breakpoint shows on its own line") {
    GpuRun debug("quiet-breakpoints", "spin");
    debug.begin("launch", {{"stopOnEntry", true}});
    debug.run_to_stop();
    debug.console("tbreak spin.cu:" + std::to_string(debug.line("lap") - 3));
    CHECK(debug.take_event("breakpoint")["breakpoint"]["line"] == debug.line("lap") - 3);
    debug.move("continue");
    debug.break_at(
        {{{"line", debug.line("lap") - 1}, {"logMessage", "before {lap}"}, {"condition", "threadIdx.x == 3"}},
         {{"line", debug.line("lap")}, {"hitCondition", "3"}, {"condition", "threadIdx.x == 0"}}});
    debug.move("continue");
    CHECK(debug.frame().local("lap") == "3");
    CHECK_THAT(debug.notices(), has("[block (0,0,0) thread (3,0,0)] before 2\n"));
    debug.finish();
}

TEST_CASE("GPU: a kernel's printf shows at the next stop, or the user is told once that it does not") {
    GpuRun debug("printf", "kinds");
    debug.launch();
    debug.break_at({debug.line("store"), debug.line("printed")});
    debug.run_to_stop();
    debug.move("continue");
    const std::string messages = debug.output("console");
    const bool flushed = debug.output() == "-2.75 8 1.5 40\n";
    CHECK((flushed || messages.find("is buffered") != std::string::npos));
    CHECK(messages.find("is buffered") == messages.rfind("is buffered"));
    debug.finish();
}

}  // namespace gpudap::test
