#include "gpu/parked_threads.hpp"

#include <fmt/format.h>

#include <set>
#include <string>
#include <vector>

#include "gpu/geometry.hpp"
#include "link/error.hpp"
#include "mi/commands.hpp"

namespace gpudap::gpu {
namespace {

/// The first `limit` threads from the start of the run to its end.
std::vector<backend::GpuThread> threads_of(const backend::ThreadRun& run, const backend::Kernel& kernel,
                                           std::size_t limit) {
    const std::uint64_t block_size = volume(kernel.block_dim);
    const auto flat_index = [&](const backend::GpuThread& thread) {
        return (flatten(thread.block, kernel.grid_dim) * block_size) + flatten(thread.thread, kernel.block_dim);
    };
    std::vector<backend::GpuThread> threads;
    for (std::uint64_t flat = flat_index(run.first); flat <= flat_index(run.last) && threads.size() < limit; ++flat) {
        threads.push_back({kernel.device, kernel.id, unflatten(flat / block_size, kernel.grid_dim),
                           unflatten(flat % block_size, kernel.block_dim)});
    }
    return threads;
}

Task<bool> meets(debugger::Debugger& debugger, backend::GpuThread thread, std::string condition) {
    const debugger::Context context{thread};
    try {
        const link::Reply reply =
            co_await debugger.selection().read(context, mi::commands::evaluate("(int)!!(" + condition + ")"));
        // A condition that cannot be evaluated stops, as it does in the debugger.
        co_return reply.record.results["value"].text() != "0";
    } catch (const Error& error) {
        // A run passes over threads that have exited.
        if (error.id() != ErrorId::not_resident) throw;
        co_return false;
    }
}

debugger::Stop too_many(const backend::GpuThread& next, const std::string& condition) {
    return {
        .reason = debugger::StopReason::pause,
        .thread = next,
        .explanation = fmt::format("The kernel reached a breakpoint while the host was stopping. Its condition '{}' is "
                                   "false in the first {} threads that wait there; the rest will pass untested.",
                                   condition, most_parked_threads_tested)};
}

/// A stop for the first thread of the run that meets the breakpoint's condition. `tested` counts across runs.
Task<std::optional<debugger::Stop>> first_match(debugger::Debugger& debugger, backend::ThreadRun run,
                                                backend::Kernel kernel, debugger::Breakpoints::Entry entry,
                                                std::size_t& tested) {
    const std::string condition = entry.spec.condition;
    debugger::Stop hit{debugger::StopReason::breakpoint, run.first, entry.number};
    if (condition.empty()) co_return hit;
    const std::vector<backend::GpuThread> threads = threads_of(run, kernel, most_parked_threads_tested + 1);
    for (const backend::GpuThread& thread : threads) {
        if (tested++ == most_parked_threads_tested) co_return too_many(thread, condition);
        hit.thread = thread;
        if (co_await meets(debugger, thread, condition)) co_return hit;
    }
    co_return std::nullopt;
}

}  // namespace

Task<std::optional<debugger::Stop>> find_parked_hit(debugger::Debugger& debugger) {
    if (!debugger.breakpoints().any_in_force()) co_return std::nullopt;
    std::size_t tested = 0;
    std::set<debugger::BreakpointId> passed;
    const std::vector<backend::Kernel> kernels = co_await debugger.kernels();
    for (const backend::Kernel& kernel : kernels) {
        const std::vector<backend::ThreadRun> runs = co_await debugger.thread_runs(kernel);
        for (const backend::ThreadRun& run : runs) {
            const debugger::Breakpoints::Entry* const entry = debugger.breakpoints().find_at(run.address);
            if (entry == nullptr || passed.contains(entry->status.id)) continue;
            const debugger::BreakpointId id = entry->status.id;
            const std::optional<debugger::Stop> match = co_await first_match(debugger, run, kernel, *entry, tested);
            if (!match) continue;
            debugger::Stop hit = *match;
            const bool passes = co_await debugger.hits().passes(hit);
            if (!passes) co_return hit;
            passed.insert(id);
        }
    }
    co_return std::nullopt;
}

}  // namespace gpudap::gpu
