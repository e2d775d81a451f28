#include "debugger/memory/memory.hpp"

#include <random>
#include <sstream>

#include "support/catch.hpp"
#include "support/scripted_debugger.hpp"

namespace gpudap::test {

TEST_CASE("memory: a device read that fails whole still gives every byte before the end") {
    DebuggerBench bench(gpu_stop("breakpoint-hit", 0));
    std::size_t end = 0;
    // Constructed: memory from 0 to `end`, in which each byte is the low byte of its address.
    bench.script->answer = [&end](const std::string& command) -> std::string {
        if (!command.starts_with("-data-read-memory ")) return usual_answer(command);
        const std::size_t first = std::stoul(command.substr(command.find("0x")), nullptr, 16);
        const std::size_t size = std::stoul(command.substr(command.rfind(' ')));
        if (first + size > end) return R"(^error,msg="no")";
        std::ostringstream cells;
        for (std::size_t at = first; at < first + size; ++at)
            cells << (at == first ? "" : ",") << "\"0x" << std::hex << at % 256 << '"';
        return "^done,memory=[{data=[" + cells.str() + "]}]";
    };
    std::mt19937 random(7);
    for (int round = 0; round < 200; ++round) {
        end = random() % 300;
        const std::size_t size = random() % 400;
        std::string expected;
        for (std::size_t at = 0; at < std::min(end, size); ++at) expected += static_cast<char>(at);
        Work work;
        CHECK(bench.finish(bench.debugger.memory().read({{gpu_thread(0)}, backend::MemorySpace::shared}, 0, size,
                                                        work)) == expected);
    }
}

TEST_CASE("memory: a reference reads back as the place that it was made from") {
    using debugger::MemoryPlace;
    for (const MemoryPlace& place : {MemoryPlace{0}, MemoryPlace{~0ULL, backend::MemorySpace::global},
                                     MemoryPlace{0x400, backend::MemorySpace::local, gpu_thread(7)}})
        CHECK((debugger::parse_memory_place(to_string(place)) == place));
    for (const char* text : {"", "0x", "0x10@nowhere", "0x10@shared:host 1", "0x10@shared:"}) {
        CHECK_THROWS_WITH(debugger::parse_memory_place(text), has("not a memory reference"));
    }
}

}  // namespace gpudap::test
