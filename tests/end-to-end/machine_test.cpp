#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

std::uint64_t address_of(const Json& instruction) {
    return std::stoull(instruction["address"].get<std::string>(), nullptr, 16);
}

}  // namespace

TEST_CASE("memory: the host's is read and written through pointers, arrays and structs") {
    Host debug("values", {{"debuggerPath", GENERATE(false, true) ? need_cuda_gdb() : "gdb"}});
    const Frame frame = debug.run_to("return");
    CHECK(debug.read_memory(frame.variable("pointer").memory, 8) == "01 00 00 00 02 00 00 00");
    CHECK(frame.variable("point").memory == frame.variable("pointer").memory);
    CHECK(frame.variable("null").memory.empty());
    const Variable small = frame.variable("small");
    debug.write_memory(small.memory, "ff 00 01", 4);
    CHECK(small["[1]"].value == "65791");
    CHECK(debug.read_memory(frame.evaluate("&small[2]").memory, 1, -4) == "ff");
    CHECK(debug.read_memory(frame.evaluate("million").memory, 4'000'000).ends_with("3f 42 0f 00"));
    debug.finish();
}

TEST_CASE("memory: what is not there is said to be unreadable, and is not written in part") {
    Host debug("values");
    const Frame frame = debug.run_to("return");
    const std::string page =
        frame.evaluate("((char*(*)(long, long, int, int, int, long))mmap)(0, 8192, 3, 0x22, -1, 0)").value;
    const std::string reference = page.substr(0, page.find(' '));
    frame.evaluate("((int(*)(long, long))munmap)(" + reference + " + 4096, 4096)");
    const Json edge = debug.request("readMemory", {{"memoryReference", reference}, {"offset", 4093}, {"count", 10}});
    CHECK(edge["data"] == "AAAA");
    CHECK(edge["unreadableBytes"] == 7);
    CHECK_THROWS_WITH(debug.write_memory(reference, "01 02", 4095), has("nothing was written"));
    CHECK(debug.read_memory(reference, 1, 4095) == "00");
    CHECK(debug.request("writeMemory", {{"memoryReference", reference},
                                        {"offset", 4095},
                                        {"data", "AQI="},
                                        {"allowPartial", true}})["bytesWritten"] == 1);
    CHECK(debug.read_memory("0x0", 4).empty());
    CHECK_THROWS_WITH(debug.read_memory("point", 4), has("not a memory reference"));
    CHECK_THROWS_WITH(debug.read_memory("0x400@shared", 4), has("plain gdb"));
    CHECK_THROWS_WITH(debug.read_memory(reference, 1 << 30), has("in parts"));
    CHECK_THROWS_WITH(debug.request("writeMemory", {{"memoryReference", reference}, {"data", "not base64!"}}),
                      has("base64"));
    debug.finish();
}

TEST_CASE("memory: in a core dump, a reference keeps its address space and its thread") {
    Core debug("crowd");
    const Frame kernel = debug.frame(2);
    CHECK(debug.read_memory(kernel.variable("in").memory, 8) == "00 00 00 00 00 00 00 3f");
    const std::string tile_of_block_2 = kernel.variable("tile").memory;
    CHECK_THAT(tile_of_block_2, has("@shared:device 0 kernel 0 block (2,0,0)"));
    debug.console("gpu focus block 1");
    CHECK(debug.read_memory(tile_of_block_2, 4) == "00 00 00 43");
    CHECK(debug.read_memory(debug.stack().back().variable("tile").memory, 4) == "00 00 80 42");
    CHECK(debug.read_memory(tile_of_block_2.substr(0, tile_of_block_2.find(':')), 4) == "00 00 80 42");
    CHECK_THROWS_WITH(debug.write_memory(tile_of_block_2, "00"), has("cannot be changed"));
    CHECK_THAT(debug.request("dataBreakpointInfo", {{"name", "i"}}).value("description", ""),
               has("Nothing changes in a core dump"));
    debug.finish();
}

TEST_CASE("disassembly: the host's goes both ways, with lines, and an instruction step follows it") {
    Host debug("values");
    const Frame frame = debug.run_to("square");
    const Json wide = debug.disassemble(frame.address, -200, 400);
    REQUIRE(wide.size() == 400);
    CHECK(address_of(wide[200]) == std::stoull(frame.address, nullptr, 16));
    CHECK(wide[200]["line"] == subject_line("square"));
    CHECK(wide[200]["location"]["path"] == subject_source());
    CHECK_THAT(wide[201].value("instruction", ""), has("mul"));
    CHECK(wide[197]["symbol"] == "_Z6squarei");
    CHECK(std::ranges::is_sorted(wide, {}, address_of));
    CHECK(debug.disassemble(frame.address, -3, 2) == Json::array({wide[197], wide[198]}));
    CHECK(debug.disassemble(frame.address, 5, 1)[0] == wide[205]);

    const Json far_back = debug.disassemble(frame.address, -9000, 9001);
    CHECK(far_back[0]["presentationHint"] == "invalid");
    CHECK(far_back[9000] == wide[200]);
    CHECK(debug.disassemble("0x10", -2, 4).size() == 4);

    debug.step_instruction();
    CHECK(std::stoull(debug.frame().address, nullptr, 16) == address_of(wide[201]));
    debug.finish();
}

TEST_CASE("disassembly: a kernel's is SASS, with lines") {
    Core debug("global");
    const Json code = debug.disassemble(debug.frame().address, -200, 400);
    REQUIRE(code.size() == 400);
    CHECK(address_of(code[399]) - address_of(code[0]) == 399UL * 16);
    const auto store =
        std::ranges::find_if(code, [](const Json& each) { return each.value("instruction", "").starts_with("ST.E"); });
    REQUIRE(store != code.end());
    CHECK((*store)["line"] == 9);
    CHECK_FALSE(store->contains("instructionBytes"));
    debug.finish();
}

TEST_CASE("registers: the host's come in groups, and can be set") {
    Host debug("values");
    const Frame frame = debug.run_to("square");
    const Variable registers = frame.scope("Registers");
    const Variable general = registers["General"];
    CHECK(general["rip"].value == frame.address);
    CHECK(general.set("rax", "255").value == "0xff");
    CHECK(frame.evaluate(general["rax"].evaluate_name).value == "255");
    CHECK_THAT(registers["Vector"]["xmm0"].value, has("v4_float"));
    CHECK_THROWS(general["eax"]);
    CHECK(debug.frame(1).scope("Registers")["General"]["rip"].value == debug.frame(1).address);
    debug.finish();
}

TEST_CASE("registers: each GPU thread has its own") {
    Core debug("global");
    debug.console("gpu focus thread 0");
    const auto address_register = [&debug] { return debug.frame().scope("Registers")["General"]["R5"].value; };
    const std::string innocent = address_register();
    CHECK(debug.frame().scope("Registers")["Special"]["pc"].value == debug.frame().address);
    CHECK(debug.frame().scope("Registers")["Predicates"]["P0"].value.starts_with("0x"));
    debug.console("gpu focus thread 5");
    CHECK(address_register() != innocent);
    debug.finish();
}

}  // namespace gpudap::test
