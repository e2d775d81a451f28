#include "gpu/threads/focus.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "gpu/threads/geometry.hpp"
#include "gpu/views/thread_locations.hpp"

namespace gpudap::gpu {
namespace {

using backend::BlockRange;
using backend::Kernel;
using mi::to_string;

constexpr std::size_t most_ranges_named = 8;

std::string describe_blocks(const Kernel& kernel, const std::vector<BlockRange>& ranges) {
    std::uint64_t count = 0;
    std::string named;
    for (std::size_t index = 0; index < ranges.size(); ++index) {
        const BlockRange& range = ranges[index];
        count += flatten(range.last, kernel.grid_dim) - flatten(range.first, kernel.grid_dim) + 1;
        if (index >= most_ranges_named) continue;
        named += (index == 0 ? ": " : ", ") + to_string(range.first);
        if (range.last != range.first) named += " to " + to_string(range.last);
    }
    if (ranges.size() > most_ranges_named) named += fmt::format(", and more up to {}", to_string(ranges.back().last));
    return fmt::format("Resident blocks of {}, {} of {}{}.", kernel.name, count, volume(kernel.grid_dim), named);
}

bool is_resident(Dim3 block, const Kernel& kernel, const std::vector<BlockRange>& ranges) {
    const std::uint64_t flat = flatten(block, kernel.grid_dim);
    return std::ranges::any_of(ranges, [&](const BlockRange& range) {
        return flatten(range.first, kernel.grid_dim) <= flat && flat <= flatten(range.last, kernel.grid_dim);
    });
}

Dim3 choose_thread(const FocusCommand& command, Dim3 current, const Kernel& kernel) {
    const Dim3 size = kernel.block_dim;
    if (!command.warp && !command.lane) {
        const Dim3 thread = command.thread.over(current);
        if (is_inside(thread, size)) return thread;
        throw Error(ErrorId::not_resident, fmt::format("There is no thread {}: a block of {} measures {}.",
                                                       to_string(thread), kernel.name, to_string(size)));
    }
    const std::uint64_t warp = command.warp ? *command.warp : warp_of(current, kernel);
    const std::uint64_t lane = command.lane ? *command.lane : lane_of(current, kernel);
    const std::uint64_t flat = (warp * kernel.warp_size) + lane;
    if (lane < kernel.warp_size && flat < volume(size)) return unflatten(flat, size);
    throw Error(ErrorId::not_resident,
                fmt::format("There is no warp {} lane {}: a block of {} has {} threads, in warps of {}.", warp, lane,
                            kernel.name, volume(size), kernel.warp_size));
}

std::uint64_t stride_of(Unit unit, const Kernel& kernel) {
    if (unit == Unit::thread) return 1;
    return unit == Unit::warp ? kernel.warp_size : volume(kernel.block_dim);
}

/// Finds the nearest member beyond `index`, on one side.
std::optional<std::uint64_t> step_from(const IndexSet& set, std::uint64_t index, bool backwards) {
    std::optional<std::uint64_t> found;
    for (const IndexSet::Range& range : set.ranges()) {
        if (backwards && range.first < index) found = std::min(range.last, index - 1);
        if (!backwards && range.last > index) return std::max(range.first, index + 1);
    }
    return found;
}

Task<IndexSet> threads_alive(debugger::Debugger& debugger, Kernel kernel, Dim3 block) {
    const std::vector<backend::WarpLanes> warps = co_await debugger.warps(kernel, block);
    IndexSet alive;
    for (const backend::WarpLanes& warp : warps) {
        const std::uint64_t first = warp_of(warp.member, kernel) * kernel.warp_size;
        for (const std::size_t lane : warp.active) alive.add(first + lane);
        for (const std::size_t lane : warp.divergent) alive.add(first + lane);
    }
    co_return alive;
}

}  // namespace

Task<Kernel> Focus::choose_kernel(FocusCommand command) {
    const std::vector<Kernel> kernels = co_await debugger_.kernels();
    if (kernels.empty()) {
        throw Error(ErrorId::not_resident,
                    "No kernel is running, so no GPU thread is resident. Set a breakpoint in one.");
    }
    const Kernel* chosen = nullptr;
    std::string running;
    for (const Kernel& kernel : kernels) {
        running += fmt::format("{}kernel {} ({}) on device {}", running.empty() ? "" : ", ", kernel.id, kernel.name,
                               kernel.device);
        if (command.kernel && std::int64_t{*command.kernel} != kernel.id) continue;
        if (command.device && std::int64_t{*command.device} != kernel.device) continue;
        if (chosen == nullptr || (thread_ && thread_->kernel == kernel.id)) chosen = &kernel;
    }
    if (chosen == nullptr) throw Error(ErrorId::not_resident, "No such kernel is running. Running: " + running + ".");
    co_return *chosen;
}

Task<GpuThread> Focus::interpret(FocusCommand command) {
    const Kernel kernel = co_await choose_kernel(command);
    GpuThread wanted{kernel.device, kernel.id};
    if (thread_ && thread_->kernel == kernel.id) {
        wanted = *thread_;
    } else if (command.block.given.empty()) {
        const std::vector<BlockRange> ranges = co_await debugger_.resident_blocks(kernel);
        if (!ranges.empty()) wanted.block = ranges.front().first;
    }
    wanted.block = command.block.over(wanted.block);
    wanted.thread = choose_thread(command, wanted.thread, kernel);

    if (is_inside(wanted.block, kernel.grid_dim)) co_return wanted;
    const std::string reason = co_await why_missing(wanted, kernel);
    throw Error(ErrorId::not_resident, reason);
}

Task<GpuThread> Focus::resolve(FocusCommand command) {
    const GpuThread wanted = co_await interpret(std::move(command));
    try {
        co_await debugger_.selection().locate(wanted);
        co_return wanted;
    } catch (const Error& error) {
        if (error.id() != ErrorId::not_resident) throw;
    }
    const Kernel kernel = co_await kernel_of(debugger_, wanted);
    const std::string reason = co_await why_missing(wanted, kernel);
    throw Error(ErrorId::not_resident, reason);
}

Task<GpuThread> Focus::neighbour(WalkCommand command) {
    const FocusCommand as_it_is;
    GpuThread thread = co_await resolve(as_it_is);
    const Kernel kernel = co_await kernel_of(debugger_, thread);
    const std::uint64_t flat = flatten(thread.thread, kernel.block_dim);
    const std::uint64_t stride = stride_of(command.unit, kernel);

    IndexSet alive = co_await threads_alive(debugger_, kernel, thread.block);
    const std::uint64_t unit_start = flat - (flat % stride);
    std::optional<std::uint64_t> found =
        step_from(alive, command.backwards ? unit_start : unit_start + stride - 1, command.backwards);
    if (!found) {
        const IndexSet blocks = co_await resident_blocks(debugger_, kernel);
        const std::optional<std::uint64_t> block =
            step_from(blocks, flatten(thread.block, kernel.grid_dim), command.backwards);
        if (block) {
            thread.block = unflatten(*block, kernel.grid_dim);
            alive = co_await threads_alive(debugger_, kernel, thread.block);
        }
        if (block && !alive.empty())
            found = command.backwards ? alive.ranges().back().last : alive.ranges().front().first;
    }
    if (!found) {
        throw Error(ErrorId::not_resident,
                    fmt::format("This is the {} resident {} of {}.", command.backwards ? "first" : "last",
                                to_string(command.unit), kernel.name));
    }
    // The focus keeps its lane in a new warp, and its thread in a new block, unless that has exited.
    const std::uint64_t counterpart = *found - (*found % stride) + (flat % stride);
    thread.thread = unflatten(alive.contains(counterpart) ? counterpart : *found, kernel.block_dim);
    co_return thread;
}

Task<std::string> Focus::why_missing(GpuThread thread, Kernel kernel) {
    const std::vector<BlockRange> ranges = co_await debugger_.resident_blocks(kernel);
    const std::string block = to_string(thread.block);
    std::string cause = fmt::format("Block {} is not resident: it has finished, or has not started.", block);
    if (!is_inside(thread.block, kernel.grid_dim)) {
        cause = fmt::format("Block {} is not resident: the grid measures {}.", block, to_string(kernel.grid_dim));
    } else if (is_resident(thread.block, kernel, ranges)) {
        cause = fmt::format("Thread {} of block {} is not resident: it has exited.", to_string(thread.thread), block);
    }
    co_return cause + " " + describe_blocks(kernel, ranges);
}

Task<std::string> Focus::describe_residents() {
    const std::vector<Kernel> kernels = co_await debugger_.kernels();
    std::string text;
    for (const Kernel& kernel : kernels) {
        const std::vector<BlockRange> ranges = co_await debugger_.resident_blocks(kernel);
        text += (text.empty() ? "" : " ") + describe_blocks(kernel, ranges);
    }
    co_return text.empty() ? "No kernel is running." : text;
}

Task<std::optional<GpuThread>> first_resident_thread(debugger::Debugger& debugger) {
    const std::vector<Kernel> kernels = co_await debugger.kernels();
    for (const Kernel& kernel : kernels) {
        const std::vector<BlockRange> blocks = co_await debugger.resident_blocks(kernel);
        if (blocks.empty()) continue;
        const std::vector<backend::ThreadRun> runs = co_await debugger.thread_runs(kernel, blocks.front().first);
        if (!runs.empty()) co_return runs.front().first;
    }
    co_return std::nullopt;
}

}  // namespace gpudap::gpu
