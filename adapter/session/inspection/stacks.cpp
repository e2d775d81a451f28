#include "session/inspection/stacks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <variant>

#include "backend/generated_names.hpp"
#include "backend/short_names.hpp"
#include "base/error.hpp"
#include "session/inspection/python_frames.hpp"

namespace gpudap::session {
namespace {

/// A host frame has no GPU scope to show its whole name in, so it keeps that as long as it can be read.
constexpr std::size_t longest_host_name = 100;

std::string whole_name_of(const mi::Frame& frame) {
    if (!frame.function.empty()) return backend::whole_function_name(frame.function);
    std::string name = fmt::format("{:#x}", frame.address.value_or(0));
    if (!frame.library.empty()) name += " in " + frame.library.substr(frame.library.rfind('/') + 1);
    return name;
}

/// The GPU halts some instructions after a fault or a barrier, and the editor should open where that was.
Task<std::vector<mi::Frame>> as_diagnosed(Debuggee& debuggee, backend::GpuThread thread,
                                          std::vector<mi::Frame> frames) {
    debugger::Debugger& debugger = debuggee.debugger();
    const std::optional<std::uint64_t> innermost = frames.front().address;
    std::optional<gpu::Rewind> rewind;
    if (const std::optional<gpu::Diagnosis>& diagnosis = debuggee.diagnosis();
        diagnosis && !diagnosis->placements.empty()) {
        const std::optional<backend::Kernel> kernel = co_await debugger.kernel(thread.kernel);
        const gpu::Placements placements = debuggee.placements();
        const auto placed = kernel ? placements.find({thread, innermost.value_or(0), *kernel}) : placements.end();
        if (placed != placements.end()) rewind = placed->second.rewind;
    }
    frames = co_await gpu::complete_stack(debugger, std::move(frames), rewind);
    const std::uint64_t shown = co_await debugger.probes().shown_address(innermost.value_or(0));
    for (mi::Frame& frame : frames) {
        if (innermost && frame.address == innermost) frame.address = shown;
    }
    co_return frames;
}

/// An editor opens the first frame that has a source, and that should be the user's. This counts those before it.
std::size_t count_library_frames(const backend::Toolchain& toolchain, const gpu::Diagnosis& diagnosis,
                                 const std::vector<mi::Frame>& frames) {
    const bool is_on_host = diagnosis.kind == gpu::Diagnosis::Kind::api_error;
    const auto own = is_on_host ? std::ranges::find(frames, diagnosis.frame.value_or(0), &mi::Frame::level)
                                : toolchain.first_users_frame(frames);
    return own == frames.end() ? 0 : static_cast<std::size_t>(own - frames.begin());
}

bool is_resident(Threads& threads, const ThreadKey& key) {
    const auto* const listed = std::get_if<ListedGpuThread>(&key);
    return listed == nullptr || threads.listed().entries().at(listed->number).resident;
}

Task<debugger::Stacks::Stack> without_hidden_frames(debugger::Debugger& debugger, debugger::AnyThread thread,
                                                    std::size_t depth) {
    debugger::Stacks::Stack stack = co_await debugger.stacks().stack(thread, depth);
    if (!debugger.run().require_stop().hides_inlined_toolkit) co_return stack;
    const std::size_t hidden = debugger.backend().toolchain().count_inlined_toolkit_frames(stack.frames);
    stack = co_await debugger.stacks().stack(thread, hidden + depth);
    stack.frames.erase(stack.frames.begin(), stack.frames.begin() + static_cast<std::ptrdiff_t>(hidden));
    co_return stack;
}

bool keeps_whole_name(const debugger::AnyThread& thread, const mi::Frame& frame, const std::string& name) {
    return frame.function.empty() || (std::holds_alternative<mi::ThreadId>(thread) && name.size() <= longest_host_name);
}

Task<StackPage> read_native_stack(Debuggee& debuggee, ThreadKey key, std::size_t first, std::size_t count) {
    StackPage page;
    const std::optional<debugger::AnyThread> found = debuggee.threads().find(key);
    if (!found || !is_resident(debuggee.threads(), key)) co_return page;
    const debugger::AnyThread thread = *found;
    debugger::Stacks::Stack stack = co_await without_hidden_frames(debuggee.debugger(), thread, first + count);
    if (const auto* const on_gpu = std::get_if<backend::GpuThread>(&thread); on_gpu != nullptr && !stack.frames.empty())
        stack.frames = co_await as_diagnosed(debuggee, *on_gpu, std::move(stack.frames));

    std::size_t returned = 0;
    std::size_t library_frames = 0;
    std::string remark;
    if (const std::optional<gpu::Diagnosis>& diagnosis = debuggee.diagnosis()) {
        const bool is_fault = diagnosis->kind == gpu::Diagnosis::Kind::fault;
        const bool is_subject =
            is_fault ? thread == debugger::AnyThread(diagnosis->thread) : key == debuggee.last_stop().thread;
        if (is_subject) returned = diagnosis->returned_frames.size();
        stack.frames.insert(stack.frames.begin(), diagnosis->returned_frames.begin(),
                            diagnosis->returned_frames.begin() + static_cast<std::ptrdiff_t>(returned));
        remark = diagnosis->has_warp_exited ? " (its warp has exited; the variables are another thread's)"
                                            : " (has returned; the variables are those below)";
        if (is_subject)
            library_frames = count_library_frames(debuggee.debugger().backend().toolchain(), *diagnosis, stack.frames);
    }
    if (debuggee.debugger().run().require_stop().gpu_data_breakpoint && key == debuggee.last_stop().thread)
        library_frames = count_library_frames(debuggee.debugger().backend().toolchain(), {}, stack.frames);
    std::vector<std::string> whole_names;
    whole_names.reserve(stack.frames.size());
    for (const mi::Frame& frame : stack.frames) whole_names.push_back(whole_name_of(frame));
    const std::vector<std::string> names = backend::distinct_short_names(whole_names);
    for (std::size_t index = first; index < std::min(first + count, stack.frames.size()); ++index) {
        const mi::Frame& frame = stack.frames[index];
        const std::string name =
            keeps_whole_name(thread, frame, whole_names[index]) ? whole_names[index] : names[index];
        page.frames.push_back({{thread, frame.level},
                               name + (index < returned ? remark : ""),
                               frame.source,
                               index < returned ? std::nullopt : frame.address,
                               whole_names[index],
                               index < library_frames});
    }
    page.total = stack.frames.size() + (stack.complete ? 0 : 1);
    co_return page;
}

}  // namespace

Task<StackPage> read_stack(Debuggee& debuggee, ThreadKey key, std::size_t first, std::size_t count) {
    StackPage page = co_await read_native_stack(debuggee, key, first, count);
    const auto* const host = std::get_if<mi::ThreadId>(&key);
    if (host == nullptr || page.total == 0) co_return page;
    const debugger::AnyThread thread = *host;
    const debugger::Stacks::Stack innermost = co_await debuggee.debugger().stacks().stack(thread, 1);
    if (!may_run_python(debuggee.debugger(), innermost.frames)) co_return page;

    // Python's frames shift the others, so the page is cut only once they are in.
    try {
        page = co_await read_native_stack(debuggee, key, 0,
                                          std::max(first + count, debugger::native_frames_around_python));
    } catch (const Error& error) {
        if (error.id() != ErrorId::not_recorded) throw;
        co_return page;
    }
    page.total -= page.frames.size();
    const std::vector<Frame> all = co_await with_python_frames(debuggee, *host, std::exchange(page.frames, {}));
    page.total += all.size();
    for (std::size_t index = first; index < std::min(first + count, all.size()); ++index)
        page.frames.push_back(all[index]);
    co_return page;
}

}  // namespace gpudap::session
