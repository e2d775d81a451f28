#include "gpu/threads/users_lines.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace gpudap::gpu {

Task<std::vector<mi::Frame>> complete_stack(debugger::Debugger& debugger, std::vector<mi::Frame> stack,
                                            std::optional<Rewind> rewind) {
    stack = co_await debugger.modules().outside_exit_fence(std::move(stack));
    std::vector<mi::Frame> frames = co_await debugger.modules().with_inlined_calls(stack);
    const Rewind back = rewind.value_or(Rewind());
    const auto own = std::ranges::find(stack, back.frame, &mi::Frame::level);
    if (!rewind || own == stack.end()) co_return frames;
    std::vector<mi::Frame> earlier = co_await debugger.modules().frames_at(*own, back.address);
    // Where calls are inlined, the debugger may give a caller's line for the address.
    const bool has_inlined_calls = earlier.size() > 1;
    if (earlier.empty()) earlier.push_back(*own);
    // The debugger gives a fault's file as the compiler was given it, and a frame's as a whole path.
    if (std::optional<mi::SourceLine>& source = earlier.front().source; back.source && !has_inlined_calls) {
        if (!source || !source->file.ends_with(back.source->file.substr(back.source->file.rfind('/') + 1)))
            source = back.source;
        source->line = back.source->line;
    }
    const auto place = std::ranges::find(frames, back.frame, &mi::Frame::level) - frames.begin();
    std::erase_if(frames, [&back](const mi::Frame& frame) { return frame.level == back.frame; });
    frames.insert(frames.begin() + place, earlier.begin(), earlier.end());
    co_return frames;
}

Task<std::vector<mi::Frame>> complete_stack_of(debugger::Debugger& debugger, backend::GpuThread thread,
                                               std::optional<Rewind> rewind) {
    debugger::Stacks::Stack stack;
    try {
        const debugger::AnyThread subject = thread;
        stack = co_await debugger.stacks().stack(subject, 1);
    } catch (const Error& error) {
        if (error.id() != ErrorId::not_recorded) throw;
    }
    co_return co_await complete_stack(debugger, std::move(stack.frames), std::move(rewind));
}

std::optional<mi::SourceLine> users_line_in(debugger::Debugger& debugger, const std::vector<mi::Frame>& stack) {
    const auto own = debugger.backend().toolchain().first_users_frame(stack);
    return own != stack.end() ? own->source : std::nullopt;
}

Task<std::vector<backend::ThreadRun>> with_users_lines(debugger::Debugger& debugger, backend::Kernel kernel,
                                                       std::vector<backend::ThreadRun> runs,
                                                       const Placements& placements) {
    const auto is_at_users_line = [&debugger](const backend::ThreadRun& run) {
        return run.source && !debugger.backend().toolchain().is_toolkit_source(run.source->file);
    };
    if (placements.empty() && std::ranges::all_of(runs, is_at_users_line)) co_return runs;
    runs = split_by_warp(runs, kernel);
    Witnesses witnesses;
    std::map<WarpAt, std::optional<mi::SourceLine>> lines;
    for (backend::ThreadRun& run : runs) {
        std::optional<mi::SourceLine> line;
        if (const auto placed = placements.find({run.first, run.address, kernel}); placed != placements.end()) {
            line = placed->second.users_line;
        } else if (const auto witness = is_at_users_line(run) ? std::nullopt : witnesses.choose_for(run, kernel)) {
            const auto [known, is_new] = lines.try_emplace({*witness, run.address, kernel});
            std::vector<mi::Frame> stack;
            if (is_new) stack = co_await complete_stack_of(debugger, *witness);
            if (is_new) known->second = users_line_in(debugger, stack);
            line = known->second;
        }
        if (line) run.source = line;
    }
    co_return runs;
}

}  // namespace gpudap::gpu
