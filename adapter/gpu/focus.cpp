#include "gpu/focus.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "gpu/geometry.hpp"
#include "link/error.hpp"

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

Task<GpuThread> Focus::resolve(FocusCommand command) {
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

    try {
        if (is_inside(wanted.block, kernel.grid_dim)) {
            co_await debugger_.selection().locate(wanted);
            co_return wanted;
        }
    } catch (const Error& error) {
        if (error.id() != ErrorId::not_resident) throw;
    }
    const std::string reason = co_await why_missing(wanted, kernel);
    throw Error(ErrorId::not_resident, reason);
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

}  // namespace gpudap::gpu
