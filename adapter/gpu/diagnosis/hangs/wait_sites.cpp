#include "gpu/diagnosis/hangs/wait_sites.hpp"

#include <algorithm>
#include <array>

#include "debugger/code/register_tracing.hpp"
#include "gpu/diagnosis/hangs/polling_calls.hpp"

namespace gpudap::gpu {
namespace {

using debugger::CodePaths;
using Deed = backend::Operation::Kind;

/// A warp that has come to a barrier may still run a few instructions that touch no memory.
constexpr std::size_t most_instructions_past_barrier = 3;
/// Lanes that their warp does not run meanwhile may stand some way before it.
constexpr std::size_t most_instructions_before_barrier = 24;

bool is_private(const backend::Operation& operation) {
    return operation.kind == Deed::computes || operation.kind == Deed::copies;
}

std::optional<WaitKind> barrier_kind_of(const backend::Operation& operation) {
    if (operation.kind == Deed::block_barrier) return WaitKind::block_barrier;
    if (operation.kind == Deed::cluster_barrier) return WaitKind::cluster_barrier;
    return operation.kind == Deed::warp_barrier ? std::optional(WaitKind::warp_mask) : std::nullopt;
}

WaitSite site_of_barrier(const CodePaths& code, std::size_t barrier, WaitKind kind,
                         const debugger::IsUnchanged& is_unchanged) {
    const auto present = [&](const std::string& expression) {
        return debugger::from_present_registers(code, expression, barrier, is_unchanged).value_or("");
    };
    const backend::Operation& operation = code.operation(barrier);
    WaitSite site{kind, code.code()[barrier].address, present(operation.guard)};
    for (const std::string& argument : operation.arguments) site.arguments.push_back(present(argument));
    return site;
}

std::vector<WaitSite> barriers_behind(const CodePaths& code, std::size_t now, bool is_split) {
    const auto is_unchanged = [&](const std::string& name, std::size_t reader) {
        return !code.is_written_in(name, code.between({reader}, now, false));
    };
    std::vector<WaitSite> sites;
    for (std::size_t back = 1; back <= std::min<std::size_t>(now, most_instructions_past_barrier + 1); ++back) {
        const std::size_t index = now - back;
        const backend::Operation& operation = code.operation(index);
        const std::optional<WaitKind> kind = barrier_kind_of(operation);
        // A whole warp never waits for its own lanes, and those of a split one do not run on.
        if (kind == WaitKind::warp_mask && (!is_split || index + 1 != now)) break;
        if (kind) sites.push_back(site_of_barrier(code, index, *kind, is_unchanged));
        if (kind ? operation.guard.empty() : !is_private(operation)) break;
    }
    return sites;
}

std::vector<WaitSite> barriers_ahead(const CodePaths& code, std::size_t now, bool is_split) {
    std::vector<std::size_t> way;
    const auto is_unchanged = [&](const std::string& name, std::size_t reader) {
        const auto place = std::ranges::find(way, reader);
        return !code.is_written_in(
            name, place != way.end() ? CodePaths::Indices(way.begin(), place) : code.between({reader}, now, false));
    };
    std::vector<WaitSite> sites;
    std::optional<WaitSite> for_lanes;
    for (std::size_t index = now; way.size() <= most_instructions_before_barrier;) {
        way.push_back(index);
        const backend::Operation& operation = code.operation(index);
        const std::optional<WaitKind> kind = barrier_kind_of(operation);
        // The lanes of a warp gather just before a block's barrier, and are then waiting for that.
        if (kind == WaitKind::warp_mask) {
            if (for_lanes) break;
            for_lanes = site_of_barrier(code, index, WaitKind::warp_mask, is_unchanged);
        } else if (kind) {
            sites.push_back(site_of_barrier(code, index, *kind, is_unchanged));
            if (operation.guard.empty()) return sites;
        } else if (!is_private(operation) && operation.kind != Deed::jumps && operation.kind != Deed::reconverges) {
            break;
        }
        if (code.successors(index).size() != 1) break;
        index = code.successors(index).front();
    }
    if (for_lanes && is_split) sites.push_back(*for_lanes);
    return sites;
}

}  // namespace

Task<std::optional<mi::SourceLine>> WaitSites::line_of(const CodePaths& code, std::uint64_t address) {
    const std::optional<mi::SourceLine> listed = code.code()[code.index_of(address).value_or(0)].source;
    if (listed) co_return listed;
    const debugger::AnyThread viewer = viewer_;
    co_return co_await debugger_.code().line_at(viewer, address);
}

Task<std::optional<WaitSite>> WaitSites::loop_at(std::uint64_t address) {
    const debugger::AnyThread viewer = viewer_;
    const debugger::CodePoint point = co_await debugger_.code().at(viewer, address);
    has_read_all_loops_ = has_read_all_loops_ && point.index;
    if (!point.index) co_return std::nullopt;
    const CodePaths& code = *point.code;
    const std::vector<CodePaths::Indices> loops = code.loops_around(*point.index);
    for (const CodePaths::Indices& loop : loops) {
        const auto [known, is_new] = loops_.try_emplace({code.code()[*loop.begin()].address, loop.size()});
        if (is_new) {
            const MemoryUses calls = co_await memory_uses_of_calls(debugger_, viewer, code, loop);
            known->second = as_waiting_loop(debugger_.backend().instructions(), code, loop, calls);
        }
        const std::optional<WaitingLoop> waiting = known->second;
        if (!waiting) continue;
        constexpr std::array kinds{WaitKind::poll, WaitKind::phase_barrier, WaitKind::endless_loop};
        WaitSite site{.kind = kinds.at(static_cast<std::size_t>(waiting->kind)),
                      .address = code.code()[waiting->reader].address,
                      .access = waiting->access};
        for (const std::size_t index : loop) {
            const std::vector<std::string>& outputs = code.operation(index).outputs;
            site.changing_registers.insert(site.changing_registers.end(), outputs.begin(), outputs.end());
        }
        site.source = co_await line_of(code, site.address);
        co_return site;
    }
    co_return std::nullopt;
}

Task<std::vector<WaitSite>> WaitSites::at(std::uint64_t address, bool is_split) {
    if (const auto known = sites_.find({address, is_split}); known != sites_.end()) co_return known->second;
    // A warp that waits at a barrier gets a few instructions into a probe that follows it.
    std::uint64_t own = address;
    const std::vector<debugger::PlacedProbe> probes = co_await debugger_.probes().probes_near(address);
    for (const debugger::PlacedProbe& probe : probes) {
        if (probe.start <= address && address < probe.gate) own = probe.start;
    }
    const debugger::AnyThread viewer = viewer_;
    const debugger::CodePoint point = co_await debugger_.code().at_or_near(viewer, own, -1, 3);
    std::vector<WaitSite> sites;
    if (!point.index) unread_address_ = address;
    if (point.index) {
        sites = barriers_behind(*point.code, *point.index, is_split);
        const std::vector<WaitSite> ahead = barriers_ahead(*point.code, *point.index, is_split);
        // Lanes that have just gathered for a block's barrier wait at that one.
        if (!ahead.empty()) std::erase_if(sites, [](const WaitSite& site) { return site.kind == WaitKind::warp_mask; });
        const std::optional<WaitSite> loop = co_await loop_at(own);
        if (loop) sites.push_back(*loop);
        sites.insert(sites.end(), ahead.begin(), ahead.end());
        for (WaitSite& site : sites) {
            if (!site.source) site.source = co_await line_of(*point.code, site.address);
        }
    }
    co_return sites_[{address, is_split}] = sites;
}

}  // namespace gpudap::gpu
