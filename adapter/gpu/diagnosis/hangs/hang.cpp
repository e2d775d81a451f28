#include "gpu/diagnosis/hangs/hang.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "gpu/diagnosis/hangs/wait_survey.hpp"
#include "gpu/diagnosis/hangs/wait_text.hpp"
#include "gpu/threads/geometry.hpp"

namespace gpudap::gpu {
namespace {

using WaitingRuns = std::vector<WaitingRun>;

constexpr std::size_t most_groups_named = 8;

std::uint64_t block_of(const WaitingRun& each, const backend::Kernel& kernel) {
    return flatten(each.run.first.block, kernel.grid_dim);
}

/// A barrier that has all its threads is about to let them go, so they are as good as at work.
void release_full_barriers(WaitingRuns& runs, const backend::Kernel& kernel, std::uint64_t resident_blocks) {
    std::map<std::uint64_t, std::uint64_t> in_block;
    std::map<std::pair<std::uint64_t, std::optional<std::uint64_t>>, std::uint64_t> at_barrier;
    std::set<WaitKind> kinds;
    for (const WaitingRun& each : runs) {
        kinds.insert(each.wait.kind);
        in_block[block_of(each, kernel)] += each.run.count;
        if (each.wait.kind == WaitKind::block_barrier)
            at_barrier[{block_of(each, kernel), each.wait.barrier_number}] += each.run.count;
    }
    const bool is_whole = kinds == std::set{WaitKind::cluster_barrier} ||
                          (kinds == std::set{WaitKind::grid_barrier} && resident_blocks == volume(kernel.grid_dim));
    for (WaitingRun& each : runs) {
        const std::uint64_t block = block_of(each, kernel);
        const std::uint64_t needed = each.wait.expected_threads > 0 ? each.wait.expected_threads : in_block[block];
        const bool is_full =
            each.wait.kind == WaitKind::block_barrier && at_barrier[{block, each.wait.barrier_number}] >= needed;
        if (is_whole || is_full) each.wait.kind = WaitKind::at_work;
    }
}

/// Lanes that stand aside for a branch are nothing unusual, so they alone make no diagnosis.
bool waits_for_others(const WaitingRun& each) {
    return each.wait.kind != WaitKind::at_work && each.wait.kind != WaitKind::branch_end;
}

/// Only a block's own threads can end a wait at its barrier, so the rest of the GPU does not matter to that.
void drop_unconcerned_blocks(WaitingRuns& runs, const backend::Kernel& kernel) {
    IndexSet concerned;
    for (const WaitingRun& each : runs) {
        const WaitKind kind = each.wait.kind;
        if (kind == WaitKind::cluster_barrier || kind == WaitKind::grid_barrier ||
            (kind == WaitKind::poll && !each.wait.is_in_shared))
            return;
        if (waits_for_others(each)) concerned.add(block_of(each, kernel));
    }
    std::erase_if(runs, [&](const WaitingRun& each) { return !concerned.contains(block_of(each, kernel)); });
}

/// A block with no thread at work is stuck, if all that it waits for is its own.
bool has_stuck_block(const WaitingRuns& runs, const backend::Kernel& kernel) {
    std::map<std::uint64_t, bool> is_stuck;
    for (const WaitingRun& each : runs) {
        const WaitKind kind = each.wait.kind;
        if (kind == WaitKind::endless_loop) return true;
        const bool is_local =
            kind == WaitKind::block_barrier || kind == WaitKind::warp_mask || kind == WaitKind::branch_end;
        bool& stuck = is_stuck.try_emplace(block_of(each, kernel), true).first->second;
        stuck = stuck && is_local;
    }
    return std::ranges::any_of(is_stuck, [](const auto& entry) { return entry.second; });
}

Task<std::vector<WaitGroup>> group_waits(debugger::Debugger& debugger, KernelResidency residency,
                                         const WaitingRuns& runs) {
    std::map<std::tuple<WaitKind, std::optional<std::uint64_t>, std::uint64_t>, std::vector<backend::ThreadRun>> alike;
    for (const auto& [run, wait] : runs) alike[{wait.kind, wait.barrier_number, wait.expected_threads}].push_back(run);
    std::vector<WaitGroup> groups;
    for (const auto& [key, members] : alike) {
        const std::vector<PlaceGroup> places = co_await gather_runs(debugger, residency.kernel, members);
        for (const PlaceGroup& place : places) {
            WaitingRuns own;
            for (const WaitingRun& each : runs) {
                const Wait& wait = each.wait;
                if (std::tuple(wait.kind, wait.barrier_number, wait.expected_threads) == key &&
                    each.run.source == place.place.source)
                    own.push_back(each);
            }
            groups.push_back({std::get<0>(key), residency.kernel, place, own.front().run.first,
                              explain_wait(debugger.backend(), residency, own, runs)});
        }
    }
    co_return groups;
}

std::string describe_groups(const std::vector<WaitGroup>& groups) {
    std::string text = headline_of(groups) + "\n";
    // The threads at work come first in the list, but may be at hundreds of lines.
    std::size_t workers = 0;
    std::size_t named = 0;
    for (const WaitGroup& group : groups) {
        if (group.kind == WaitKind::at_work && ++workers > most_groups_named / 2) continue;
        if (++named <= most_groups_named) text += describe(group) + "\n";
    }
    if (std::min(named, most_groups_named) < groups.size()) text += "'gpu where' shows the rest.\n";
    return text;
}

}  // namespace

Task<Diagnosis> diagnose_hang(debugger::Debugger& debugger) {
    Diagnosis diagnosis;
    const std::vector<backend::Kernel> kernels = co_await debugger.kernels();
    bool has_stuck_part = false;
    bool is_anyone_at_work = false;
    bool may_anyone_poll = false;
    for (const backend::Kernel& kernel : kernels) {
        WaitingRuns runs = co_await survey_waits(debugger, kernel);
        KernelResidency residency{kernel};
        for (const WaitingRun& each : runs) residency.resident_blocks.add(block_of(each, kernel));
        release_full_barriers(runs, kernel, residency.resident_blocks.size());
        is_anyone_at_work = is_anyone_at_work || std::ranges::any_of(runs, [](const WaitingRun& each) {
                                return each.wait.kind == WaitKind::at_work;
                            });
        may_anyone_poll =
            may_anyone_poll || std::ranges::any_of(runs, [](const WaitingRun& each) { return each.wait.may_poll; });
        if (std::ranges::none_of(runs, waits_for_others)) continue;
        for (const auto& [run, wait] : runs) {
            if (wait.kind != WaitKind::at_work)
                diagnosis.placements.emplace(WarpAt(run.first, run.address, kernel), wait.placement);
        }
        has_stuck_part = has_stuck_part || has_stuck_block(runs, kernel);
        if (debugger.target().gpu_options.looks_twice && !debugger.run().is_core_dump())
            diagnosis.fingerprint += co_await fingerprint_of(debugger, kernel, runs);
        drop_unconcerned_blocks(runs, kernel);
        const std::vector<WaitGroup> groups = co_await group_waits(debugger, residency, runs);
        diagnosis.text += describe_groups(groups);
        diagnosis.waits.insert(diagnosis.waits.end(), groups.begin(), groups.end());
    }
    if (diagnosis.waits.empty()) co_return diagnosis;
    const WaitGroup& first = diagnosis.waits.front();
    diagnosis.kind = Diagnosis::Kind::wait;
    diagnosis.kernel = first.kernel;
    diagnosis.thread = first.first;
    diagnosis.source = first.threads.place.source;
    diagnosis.function = first.threads.place.function;
    if (has_stuck_part || !may_anyone_poll) diagnosis.is_stuck = has_stuck_part || !is_anyone_at_work;
    co_return diagnosis;
}

void conclude_hang(Diagnosis& diagnosis, debugger::Movement movement) {
    using debugger::Movement;
    if (movement == Movement::some) diagnosis.is_stuck = false;
    std::string& text = diagnosis.text;
    if (movement == Movement::some) {
        text += "These threads got on between two looks, so the kernel is slow and not stuck.";
    } else if (!diagnosis.is_stuck) {
        text += "The other threads' code cannot be read, so they may be polling. It is a hang if they never get on.";
    } else if (*diagnosis.is_stuck) {
        text += movement == Movement::none ? "Nothing changed between two looks, and no" : "No";
        text += " thread that could end this is at work, so the kernel is stuck.";
    } else {
        text += movement == Movement::none ? "The same threads waited at two looks, but others" : "Other threads";
        text += " are still at work, so the kernel may only be slow. It hangs only if those never finish.";
    }
}

}  // namespace gpudap::gpu
