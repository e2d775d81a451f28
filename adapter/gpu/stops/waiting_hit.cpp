#include "gpu/stops/waiting_hit.hpp"

#include <fmt/format.h>

#include <string>
#include <vector>

#include "base/error.hpp"
#include "gpu/search/thread_reads.hpp"

namespace gpudap::gpu {
namespace {

debugger::Stop too_many(const backend::GpuThread& next, const std::string& condition) {
    return {.reason = debugger::StopReason::pause,
            .thread = next,
            .explanation =
                fmt::format("The kernel reached a breakpoint just as something else stopped. Its condition '{}' is "
                            "false in the first {} threads that wait there; the rest will pass untested.",
                            condition, most_waiting_threads_tested)};
}

Task<std::optional<debugger::Stop>> first_match(debugger::Debugger& debugger, std::vector<WaitingBlock> blocks,
                                                backend::Kernel kernel, debugger::Binding binding) {
    std::size_t tested = 0;
    for (const WaitingBlock& block : blocks) {
        const Threads threads = threads_of(block, kernel);
        debugger::Stop hit{debugger::StopReason::breakpoint, threads.front(), binding.number};
        if (binding.condition.text.empty()) co_return hit;
        if (tested >= most_waiting_threads_tested && !binding.owes_waiting_threads)
            co_return too_many(threads.front(), binding.condition.text);
        tested += threads.size();
        const std::vector<debugger::TestResult> results =
            co_await test_each(debugger, kernel, threads, binding.condition.text);
        for (std::size_t index = 0; index < threads.size(); ++index) {
            hit.thread = threads[index];
            hit.explanation = results[index].failure;
            if (results[index].is_met) co_return hit;
        }
    }
    co_return std::nullopt;
}

Task<std::optional<debugger::Stop>> first_match(debugger::Debugger& debugger, WaitingThreads& waiting_threads,
                                                debugger::Binding binding) {
    const std::vector<std::uint64_t> addresses = co_await debugger.symbols().on_gpu(binding.addresses);
    for (const std::uint64_t address : addresses) {
        const std::vector<backend::Kernel> kernels = co_await debugger.kernels();
        for (const backend::Kernel& kernel : kernels) {
            std::vector<WaitingBlock> blocks = co_await waiting_threads.at(kernel, address);
            std::optional<debugger::Stop> match = co_await first_match(debugger, std::move(blocks), kernel, binding);
            if (match) co_return match;
        }
    }
    co_return std::nullopt;
}

}  // namespace

Task<std::optional<debugger::Stop>> find_waiting_hit(debugger::Debugger& debugger, WaitingThreads& waiting_threads) {
    // A program that is being ended stops at no breakpoint.
    if (!debugger.bindings().is_open()) co_return std::nullopt;
    const std::vector<debugger::SharedBinding> all = debugger.bindings().all();
    try {
        for (const debugger::SharedBinding& binding : all) {
            if (binding->suspended || debugger.bindings().is_searched(*binding)) continue;
            const std::optional<debugger::Stop> match = co_await first_match(debugger, waiting_threads, *binding);
            binding->owes_waiting_threads = false;
            if (!match) continue;
            debugger::Stop hit = *match;
            const bool passes = co_await debugger.hits().passes(hit);
            if (!passes) co_return hit;
        }
    } catch (const Error& error) {
        // With a debugger that cannot tell who waits, the program must still be able to go on.
        if (error.id() != ErrorId::unsupported) throw;
    }
    co_return std::nullopt;
}

}  // namespace gpudap::gpu
