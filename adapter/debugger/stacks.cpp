#include "debugger/stacks.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

/// Frames are read in ranges of our own, which double, so that a recording serves clients that page differently.
constexpr std::size_t first_range = 64;

}  // namespace

Task<Stacks::Stack> Stacks::stack(AnyThread thread, std::size_t depth) {
    forget_if_written();
    const std::string key = to_string(thread);
    const Context context{thread};
    Stack known = stacks_[key];
    while (!known.complete && known.frames.size() < depth) {
        const std::size_t first = known.frames.size();
        const std::size_t size = std::max(first, first_range);
        // One frame beyond the range tells whether there are more.
        const link::Reply reply = co_await selection_.read(
            context, mi::commands::list_frames(static_cast<int>(first), static_cast<int>(first + size)));
        std::vector<mi::Frame> frames = mi::read_stack(reply.require());
        known.complete = frames.size() <= size;
        frames.resize(std::min(frames.size(), size));
        std::ranges::move(frames, std::back_inserter(known.frames));
        std::optional<mi::Frame> at_entry;
        if (const GpuThread* const on_gpu = context.gpu_thread(); on_gpu != nullptr && !known.frames.empty())
            at_entry = co_await holds_.frame_for_detour(known.frames.front().address.value_or(0), *on_gpu);
        if (at_entry) known = {.frames = {*at_entry}, .complete = true, .is_in_detour = true};
        stacks_[key] = known;
    }
    co_return known;
}

Task<std::size_t> Stacks::depth(AnyThread thread) {
    const Stack innermost = co_await stack(thread, 1);
    if (innermost.complete) co_return innermost.frames.size();
    const Context context{thread};
    const link::Reply reply = co_await selection_.read(context, mi::commands::count_frames());
    co_return reply.require()["depth"].number<std::size_t>().value_or(0);
}

Task<std::vector<mi::Frame>> Stacks::all_frames(AnyThread thread) {
    const std::size_t count = co_await depth(thread);
    Stack whole = co_await stack(thread, count);
    co_return std::move(whole.frames);
}

// A console command such as `return` changes the stack without a halt.
void Stacks::forget_if_written() {
    if (writes_seen_ != selection_.writes()) forget();
}

void Stacks::forget() {
    writes_seen_ = selection_.writes();

    stacks_.clear();
}

}  // namespace gpudap::debugger
