#include "session/inspection/stacks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <variant>

#include "backend/generated_names.hpp"
#include "gpu/threads/geometry.hpp"

namespace gpudap::session {
namespace {

std::string name_of(const mi::Frame& frame) {
    if (!frame.function.empty()) return backend::readable_function_name(frame.function);
    std::string name = fmt::format("{:#x}", frame.address.value_or(0));
    if (!frame.library.empty()) name += " in " + frame.library.substr(frame.library.rfind('/') + 1);
    return name;
}

/// The GPU halts some instructions after a fault, and the editor should open where that was.
void rewind_to_fault(const gpu::Diagnosis& fault, const debugger::AnyThread& thread, std::vector<mi::Frame>& frames) {
    const auto* const on_gpu = std::get_if<backend::GpuThread>(&thread);
    const bool is_in_warp = on_gpu != nullptr && gpu::share_a_warp(*on_gpu, fault.thread, fault.kernel);
    if (!is_in_warp || !fault.source || frames.empty()) return;
    if (fault.frame) {
        // A lane that waits in another branch had no part in it.
        const auto level = static_cast<std::size_t>(*fault.frame);
        if (level < frames.size() && fault.active.contains(gpu::flatten(on_gpu->thread, fault.kernel.block_dim)))
            frames[level].source = fault.source;
    } else if (*on_gpu == fault.thread) {
        frames.insert(frames.begin(), {.function = fault.function + " (has returned; the variables are those below)",
                                       .source = fault.source});
    }
}

/// An editor opens the first frame that has a source, and that should be the user's.
void hide_library_sources(debugger::Debugger& debugger, const gpu::Diagnosis& diagnosis,
                          std::vector<mi::Frame>& frames) {
    for (mi::Frame& frame : frames) {
        // After a fault, the warp may have gone on into one of the user's own functions.
        const bool is_library = diagnosis.kind != gpu::Diagnosis::Kind::fault ||
                                (frame.source && debugger.backend().toolchain().is_toolkit_source(frame.source->file));
        if (is_library && frame.level < diagnosis.frame.value_or(0)) frame.source.reset();
    }
}

bool is_resident(Threads& threads, const ThreadKey& key) {
    const auto* const listed = std::get_if<ListedGpuThread>(&key);
    return listed == nullptr || threads.listed().entries().at(listed->number).resident;
}

}  // namespace

Task<StackPage> read_stack(Debuggee& debuggee, ThreadKey key, std::size_t first, std::size_t count) {
    StackPage page;
    const std::optional<debugger::AnyThread> found = debuggee.threads().find(key);
    if (!found || !is_resident(debuggee.threads(), key)) co_return page;
    const debugger::AnyThread thread = *found;
    debugger::Stacks::Stack stack = co_await debuggee.debugger().stacks().stack(thread, first + count);
    if (debuggee.debugger().run().require_stop().hides_inlined_toolkit) {
        const std::size_t hidden = debuggee.debugger().backend().toolchain().count_inlined_toolkit_frames(stack.frames);
        stack = co_await debuggee.debugger().stacks().stack(thread, hidden + first + count);
        stack.frames.erase(stack.frames.begin(), stack.frames.begin() + static_cast<std::ptrdiff_t>(hidden));
    }
    if (const std::optional<gpu::Diagnosis>& diagnosis = debuggee.diagnosis()) {
        const bool is_fault = diagnosis->kind == gpu::Diagnosis::Kind::fault;
        if (is_fault) rewind_to_fault(*diagnosis, thread, stack.frames);
        if (key == debuggee.last_stop().thread && (!is_fault || thread == debugger::AnyThread(diagnosis->thread)))
            hide_library_sources(debuggee.debugger(), *diagnosis, stack.frames);
    }
    if (std::holds_alternative<backend::GpuThread>(thread) && !stack.frames.empty()) {
        const std::optional<std::uint64_t> innermost = stack.frames.front().address;
        const std::uint64_t shown = co_await debuggee.debugger().probes().shown_address(innermost.value_or(0));
        for (mi::Frame& frame : stack.frames) {
            if (innermost && frame.address == innermost) frame.address = shown;
        }
    }
    for (std::size_t level = first; level < std::min(first + count, stack.frames.size()); ++level) {
        const mi::Frame& frame = stack.frames[level];
        page.frames.push_back({{thread, frame.level}, name_of(frame), frame.source, frame.address});
    }
    page.total = stack.frames.size() + (stack.complete ? 0 : 1);
    co_return page;
}

}  // namespace gpudap::session
