#include "gpu/views/thread_locations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <utility>

#include "backend/short_names.hpp"
#include "gpu/threads/geometry.hpp"

namespace gpudap::gpu {
namespace {

/// Equal items keep their order. libstdc++ 12's stable_sort would do, but clang rejects a deprecated call inside it.
template <typename Item>
void sort_largest_first(std::vector<Item>& items, auto size_of) {
    std::multimap<std::uint64_t, Item, std::greater<>> by_size;
    for (const Item& item : items) by_size.emplace(std::invoke(size_of, item), item);
    items.clear();
    for (auto& [size, item] : by_size) items.push_back(std::move(item));
}

/// The key is an address that has no line, and the value its function.
using Places = std::map<std::uint64_t, std::string>;

Task<Places> places_of(debugger::Debugger& debugger, const std::vector<backend::ThreadRun>& runs) {
    Places places;
    std::vector<std::uint64_t> lineless;
    for (const backend::ThreadRun& run : runs) {
        if (!run.source && places.try_emplace(run.address).second) lineless.push_back(run.address);
    }
    const std::vector<debugger::Symbols::CodeSymbol> symbols = co_await debugger.symbols().symbols_at(lineless);
    for (std::size_t index = 0; index < symbols.size(); ++index)
        places[lineless[index]] =
            symbols[index].function.empty() ? fmt::format("{:#x}", lineless[index]) : symbols[index].function;
    co_return places;
}

CodePlace place_of(const backend::ThreadRun& run, const Places& places) {
    return {run.source, run.source ? "" : places.at(run.address)};
}

/// A tally holds a place group while its runs come in.
struct Tally {
    CodePlace place;
    std::uint64_t thread_count = 0;
    IndexSet whole_blocks;
    std::map<std::uint64_t, IndexSet> threads_by_block;

    void add(const backend::ThreadRun& run, const backend::Kernel& kernel) {
        thread_count += run.count;
        const std::uint64_t first_block = flatten(run.first.block, kernel.grid_dim);
        const std::uint64_t last_block = flatten(run.last.block, kernel.grid_dim);
        const std::uint64_t first = flatten(run.first.thread, kernel.block_dim);
        const std::uint64_t last = flatten(run.last.thread, kernel.block_dim);
        threads_by_block[first_block].add(first, first_block == last_block ? last : volume(kernel.block_dim) - 1);
        if (last_block > first_block) threads_by_block[last_block].add(0, last);
        if (last_block > first_block + 1) whole_blocks.add(first_block + 1, last_block - 1);
    }

    PlaceGroup finish(const backend::Kernel& kernel) const {
        std::map<IndexSet, IndexSet> blocks_by_threads;
        IndexSet everyone;
        everyone.add(0, volume(kernel.block_dim) - 1);
        if (!whole_blocks.empty()) blocks_by_threads[everyone] = whole_blocks;
        for (const auto& [block, threads] : threads_by_block) blocks_by_threads[threads].add(block);
        PlaceGroup group{place, thread_count};
        for (const auto& [threads, blocks] : blocks_by_threads) group.sets.push_back({blocks, threads});
        sort_largest_first(group.sets, [](const ThreadSet& each) { return each.blocks.size() * each.threads.size(); });
        return group;
    }
};

}  // namespace

std::string to_string(const CodePlace& place) {
    if (!place.source) return backend::short_function_name(place.function) + " (no source line)";
    return fmt::format("{}:{}", place.source->file.substr(place.source->file.rfind('/') + 1), place.source->line);
}

std::string_view to_string(Lane::State state) {
    return std::array<std::string_view, 3>{"active", "divergent", "exited"}.at(static_cast<std::size_t>(state));
}

Task<std::optional<backend::Kernel>> find_kernel(debugger::Debugger& debugger, backend::GpuThread thread) {
    return debugger.kernel(thread.kernel);
}

Task<backend::Kernel> kernel_of(debugger::Debugger& debugger, backend::GpuThread thread) {
    const std::optional<backend::Kernel> kernel = co_await find_kernel(debugger, thread);
    if (!kernel) throw Error(ErrorId::not_resident, fmt::format("Kernel {} is not running.", thread.kernel));
    co_return *kernel;
}

Task<IndexSet> resident_blocks(debugger::Debugger& debugger, backend::Kernel kernel) {
    const std::vector<backend::BlockRange> ranges = co_await debugger.resident_blocks(kernel);
    IndexSet blocks;
    for (const backend::BlockRange& range : ranges)
        blocks.add(flatten(range.first, kernel.grid_dim), flatten(range.last, kernel.grid_dim));
    co_return blocks;
}

Task<std::vector<KernelResidency>> list_kernels(debugger::Debugger& debugger) {
    std::vector<backend::Kernel> kernels = co_await debugger.kernels();
    std::ranges::sort(kernels, {}, &backend::Kernel::id);
    std::vector<KernelResidency> all;
    for (const backend::Kernel& kernel : kernels) {
        IndexSet blocks = co_await resident_blocks(debugger, kernel);
        all.push_back({kernel, std::move(blocks)});
    }
    co_return all;
}

Task<std::vector<PlaceGroup>> gather_runs(debugger::Debugger& debugger, backend::Kernel kernel,
                                          const std::vector<backend::ThreadRun>& runs) {
    const Places places = co_await places_of(debugger, runs);
    std::vector<Tally> tallies;
    for (const backend::ThreadRun& run : runs) {
        const CodePlace place = place_of(run, places);
        const auto known = std::ranges::find(tallies, place, &Tally::place);
        (known != tallies.end() ? *known : tallies.emplace_back(Tally{place})).add(run, kernel);
    }
    std::vector<PlaceGroup> groups;
    groups.reserve(tallies.size());
    for (const Tally& tally : tallies) groups.push_back(tally.finish(kernel));
    sort_largest_first(groups, &PlaceGroup::thread_count);
    co_return groups;
}

Task<std::vector<KernelLocations>> locate_threads(debugger::Debugger& debugger, const Placements& placements,
                                                  Work& work) {
    const std::vector<KernelResidency> kernels = co_await list_kernels(debugger);
    std::vector<KernelLocations> all;
    for (const KernelResidency& residency : kernels) {
        work.advance(all.size(), kernels.size());
        std::vector<backend::ThreadRun> runs = co_await debugger.thread_runs(residency.kernel);
        runs = co_await with_users_lines(debugger, residency.kernel, std::move(runs), placements);
        KernelLocations found{residency};
        found.places = co_await gather_runs(debugger, residency.kernel, runs);
        for (const PlaceGroup& group : found.places) found.thread_count += group.thread_count;
        all.push_back(std::move(found));
    }
    co_return all;
}

Task<BlockLayout> survey_block(debugger::Debugger& debugger, backend::GpuThread thread, const Placements& placements) {
    const backend::Kernel kernel = co_await kernel_of(debugger, thread);
    const std::vector<backend::WarpLanes> alive = co_await debugger.warps(kernel, thread.block);
    std::vector<backend::ThreadRun> runs = co_await debugger.thread_runs(kernel, thread.block);
    runs = co_await with_users_lines(debugger, kernel, std::move(runs), placements);
    const Places places = co_await places_of(debugger, runs);

    BlockLayout layout{kernel, thread.block};
    for (std::uint64_t flat = 0; flat < volume(kernel.block_dim); ++flat) {
        if (flat % kernel.warp_size == 0) layout.warps.push_back({flat / kernel.warp_size});
        layout.warps.back().lanes.push_back({unflatten(flat, kernel.block_dim)});
    }
    for (const backend::WarpLanes& warp : alive) {
        std::vector<Lane>& lanes = layout.warps.at(warp_of(warp.member, kernel)).lanes;
        for (const std::size_t lane : warp.active) lanes.at(lane).state = Lane::State::active;
        for (const std::size_t lane : warp.divergent) lanes.at(lane).state = Lane::State::divergent;
    }
    for (const backend::ThreadRun& run : runs) {
        for (std::uint64_t flat = flatten(run.first.thread, kernel.block_dim);
             flat <= flatten(run.last.thread, kernel.block_dim); ++flat)
            layout.warps.at(flat / kernel.warp_size).lanes.at(flat % kernel.warp_size).place = place_of(run, places);
    }
    co_return layout;
}

}  // namespace gpudap::gpu
