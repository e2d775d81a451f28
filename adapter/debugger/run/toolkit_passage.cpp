#include "debugger/run/toolkit_passage.hpp"

#include "base/error.hpp"

namespace gpudap::debugger {
namespace {

// Going line by line finds a function of the user's that the header calls. After this many lines, the step returns.
constexpr int most_toolkit_lines_on_host = 256;
constexpr int most_toolkit_lines_on_gpu = 16;
constexpr std::size_t most_toolkit_frames = 128;

}  // namespace

bool ToolkitPassage::is_toolkit(const std::optional<mi::SourceLine>& line) const {
    return line && toolchain_.is_toolkit_source(line->file);
}

// Some of the toolkit's GPU functions have no lines. On the host, the debugger passes such a function by itself.
bool ToolkitPassage::is_passed(const Motion& step, const std::optional<mi::SourceLine>& line) const {
    if (line) return is_toolkit(line);
    return step.stepped_gpu_thread() && step.origin && step.origin->line;
}

Task<bool> ToolkitPassage::is_needed(const Motion& step) {
    if (!step.passes_toolkit) co_return false;
    try {
        const Stacks::Stack stack = co_await stacks_.stack(step.asked.from.thread, 1);
        co_return !stack.frames.empty() && is_passed(step, stack.frames.front().source);
    } catch (const Error& error) {
        if (error.id() != ErrorId::debugger_refused && error.id() != ErrorId::not_resident) throw;
    }
    co_return false;
}

Task<bool> ToolkitPassage::is_in_users_function(std::optional<std::uint64_t> address) {
    if (!address) co_return false;
    const std::optional<mi::SourceLine> start = co_await symbols_.first_line_of(*address);
    co_return start && !is_toolkit(start);
}

Task<std::optional<Resume>> ToolkitPassage::return_to_users_frame(AnyThread thread) {
    const Stacks::Stack stack = co_await stacks_.stack(thread, most_toolkit_frames);
    const auto users = toolchain_.first_users_frame(stack.frames);
    if (users == stack.frames.begin() || users == stack.frames.end()) co_return std::nullopt;
    co_return Resume{MotionKind::step_out, {thread, static_cast<int>(users - stack.frames.begin()) - 1}};
}

Task<std::optional<Resume>> ToolkitPassage::next_resume(Motion& step, StepPosition now) {
    if (!step.passes_toolkit || !is_passed(step, now.line)) co_return std::nullopt;
    const AnyThread thread = step.asked.from.thread;
    const bool on_gpu = step.stepped_gpu_thread().has_value();
    const std::size_t origin = step.origin.value_or(StepPosition{}).depth;
    // A caller with no lines may well be the user's.
    if (!now.line && now.depth < origin && !step.has_left_origin) co_return std::nullopt;
    step.has_left_origin = step.has_left_origin || now.depth < origin;

    // The first instructions of an inlined call have the header's line, but not yet its frame.
    if (!step.has_left_origin && now.depth == origin) co_return Resume{MotionKind::step_into, {thread}};

    // So a function that seems to be the toolkit's may be the user's.
    if (on_gpu) {
        const bool is_users = co_await is_in_users_function(now.address);
        if (is_users) co_return Resume{MotionKind::step_into, {thread}};
    }

    // Each function that a GPU step goes through is first disassembled, which takes half a second.
    const bool goes_by_line = !on_gpu || step.has_left_origin;
    if (goes_by_line && step.toolkit_lines++ < (on_gpu ? most_toolkit_lines_on_gpu : most_toolkit_lines_on_host)) {
        // Off the end of a functor, the user's next line may be in its next call.
        const bool enters_calls =
            step.asked.kind == MotionKind::step_into || (on_gpu && step.asked.kind == MotionKind::step_over);
        co_return Resume{enters_calls ? MotionKind::step_into : MotionKind::step_over, {thread}};
    }
    if (step.has_left_origin) co_return co_await return_to_users_frame(thread);
    co_return Resume{MotionKind::step_out, {thread, static_cast<int>(now.depth - origin) - 1}};
}

}  // namespace gpudap::debugger
