#include "gpu/diagnosis/barriers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "base/error.hpp"
#include "gpu/threads/geometry.hpp"
#include "gpu/views/outline.hpp"

namespace gpudap::gpu {
namespace {

using Runs = std::vector<backend::ThreadRun>;

/// The addresses with the most threads come first. A hung kernel has few, and a busy one thousands.
constexpr std::size_t most_addresses_examined = 64;
constexpr std::size_t most_places_named = 4;

/// This maps each address where threads wait to the barrier's own line. A whole warp that waits shows the next line.
Task<std::map<std::uint64_t, std::optional<mi::SourceLine>>> find_barriers(debugger::Debugger& debugger,
                                                                           const Runs& runs) {
    std::map<std::uint64_t, std::uint64_t> threads_at;
    for (const backend::ThreadRun& run : runs) threads_at[run.address] += run.count;
    std::multimap<std::uint64_t, std::uint64_t, std::greater<>> by_size;
    for (const auto& [address, count] : threads_at) by_size.emplace(count, address);

    std::map<std::uint64_t, std::optional<mi::SourceLine>> barriers;
    const debugger::Context viewer{runs.front().first};
    Work work;
    std::size_t examined = 0;
    std::optional<std::uint64_t> unread;
    for (const auto& place : by_size) {
        if (examined++ == most_addresses_examined) break;
        // A warp that waits at a barrier gets a few instructions into a probe that follows it.
        std::uint64_t address = place.second;
        const std::vector<debugger::PlacedProbe> probes = co_await debugger.probes().probes_near(address);
        for (const debugger::PlacedProbe& probe : probes) {
            if (probe.start <= address && address < probe.gate) address = probe.start;
        }
        const std::vector<mi::Instruction> near = co_await debugger.disassembler().around(viewer, address, -1, 3, work);
        if (near[1].text.empty()) unread = place.second;
        if (!debugger.backend().instructions().waits_at_barrier(near[0].text, near[1].text, near[2].text)) continue;
        const bool is_past =
            debugger.backend().instructions().flow_of(near[0].text).kind == backend::Flow::Kind::barrier;
        barriers[place.second] = near[is_past ? 0 : 1].source;
        // Unoptimised, the barrier may lie in a function of the toolkit's.
        const std::optional<mi::SourceLine> line = barriers[place.second];
        if (!line || !debugger.backend().toolchain().is_toolkit_source(line->file)) continue;
        const debugger::AnyThread witness = std::ranges::find(runs, place.second, &backend::ThreadRun::address)->first;
        const debugger::Stacks::Stack stack = co_await debugger.stacks().stack(witness, 1);
        const auto own = debugger.backend().toolchain().first_users_frame(stack.frames);
        if (own != stack.frames.end()) barriers[place.second] = own->source;
    }
    if (barriers.empty() && unread)
        throw Error(ErrorId::debugger_refused,
                    fmt::format("The debugger cannot disassemble the code at {:#x}, so a wait at a barrier cannot be "
                                "seen. 'gpu-dap doctor' checks its tools.",
                                *unread));
    co_return barriers;
}

IndexSet blocks_of(const Runs& runs, const backend::Kernel& kernel) {
    IndexSet blocks;
    for (const backend::ThreadRun& run : runs)
        blocks.add(flatten(run.first.block, kernel.grid_dim), flatten(run.last.block, kernel.grid_dim));
    return blocks;
}

/// This keeps the parts of the runs that lie in these blocks. Only a run's first and last block can have other threads.
Runs parts_within(const Runs& runs, const IndexSet& blocks, const backend::Kernel& kernel) {
    const std::uint64_t block_size = volume(kernel.block_dim);
    Runs parts;
    for (const backend::ThreadRun& run : runs) {
        backend::ThreadRun head = run;
        backend::ThreadRun tail = run;
        if (run.first.block != run.last.block) {
            head.last = {kernel.device, kernel.id, run.first.block, unflatten(block_size - 1, kernel.block_dim)};
            head.count = block_size - flatten(run.first.thread, kernel.block_dim);
            tail.first = {kernel.device, kernel.id, run.last.block};
            tail.count = flatten(run.last.thread, kernel.block_dim) + 1;
        }
        if (blocks.contains(flatten(run.first.block, kernel.grid_dim))) parts.push_back(head);
        if (run.first.block != run.last.block && blocks.contains(flatten(run.last.block, kernel.grid_dim)))
            parts.push_back(tail);
    }
    return parts;
}

Task<std::string> list_places(debugger::Debugger& debugger, backend::Kernel kernel, const Runs& runs,
                              std::string label) {
    const std::vector<PlaceGroup> places = co_await gather_runs(debugger, kernel, runs);
    std::string lines;
    for (std::size_t index = 0; index < std::min(places.size(), most_places_named); ++index) {
        const Outline outline = outline_of(places[index], kernel);
        lines += fmt::format("\n{} {}: {}.", label, outline.name, outline.value);
    }
    if (places.size() > most_places_named) lines += "\n'gpu where' shows the rest.";
    co_return lines;
}

}  // namespace

Task<Diagnosis> diagnose_barriers(debugger::Debugger& debugger) {
    Diagnosis diagnosis;
    std::string& text = diagnosis.text;
    const std::vector<backend::Kernel> kernels = co_await debugger.kernels();
    for (const backend::Kernel& kernel : kernels) {
        const Runs runs = co_await debugger.thread_runs(kernel);
        if (runs.size() < 2) continue;
        const auto barriers = co_await find_barriers(debugger, runs);
        Runs waiting;
        Runs absent;
        for (const backend::ThreadRun& run : runs) {
            const auto barrier = barriers.find(run.address);
            (barrier != barriers.end() ? waiting : absent).push_back(run);
            if (barrier != barriers.end()) waiting.back().source = barrier->second;
        }
        absent = parts_within(absent, blocks_of(waiting, kernel), kernel);
        if (absent.empty()) continue;
        waiting = parts_within(waiting, blocks_of(absent, kernel), kernel);
        if (text.empty())
            diagnosis = {.kind = Diagnosis::Kind::barrier,
                         .kernel = kernel,
                         .thread = absent.front().first,
                         .source = absent.front().source};
        text += fmt::format("In {}, threads wait at a barrier for others of their block.", kernel.name);
        text += co_await list_places(debugger, kernel, waiting, "Waiting at");
        text += co_await list_places(debugger, kernel, absent, "Not arrived, and at");
        text += "\n";
    }
    if (!text.empty()) text += "That is a hang only if those never arrive.";
    co_return diagnosis;
}

}  // namespace gpudap::gpu
