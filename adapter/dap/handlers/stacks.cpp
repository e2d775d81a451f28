#include <fmt/format.h>

#include <algorithm>

#include "dap/handlers/handlers.hpp"
#include "gpu/threads/geometry.hpp"
#include "gpu/threads/thread_facts.hpp"

namespace gpudap::dap::handlers {
namespace {

/// A stack overflow has hundreds of thousands. `totalFrames` tells the client that it can ask for more.
constexpr std::size_t most_frames_per_reply = 1000;

std::string name_of(const mi::Frame& frame) {
    if (!frame.function.empty()) return frame.function;
    std::string name = fmt::format("{:#x}", frame.address.value_or(0));
    if (!frame.library.empty()) name += " in " + frame.library.substr(frame.library.rfind('/') + 1);
    return name;
}

/// The GPU stops some instructions after a fault, and the editor should open where that was.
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

/// An editor opens the first frame that has a source.
void fade_library_frames(const backend::Toolchain& toolchain, const gpu::Diagnosis& diagnosis,
                         std::vector<mi::Frame>& frames) {
    for (mi::Frame& frame : frames) {
        // After a fault, the warp may have gone on into one of the user's own functions.
        const bool is_library = diagnosis.kind != gpu::Diagnosis::Kind::fault ||
                                (frame.source && toolchain.is_toolkit_source(frame.source->file));
        if (is_library && frame.level < diagnosis.frame.value_or(0)) frame.source.reset();
    }
}

protocol::StackFrame present_frame(Session& session, const debugger::AnyThread& thread, const mi::Frame& frame) {
    protocol::StackFrame shown{.id = session.handles().frames.add({thread, frame.level}), .name = name_of(frame)};
    if (frame.source) {
        shown.source = session.sources().describe(frame.source->file);
        shown.line = session.client().to_client_line(frame.source->line);
        shown.column = session.client().first_column();
    } else {
        shown.presentation_hint = "subtle";
    }
    if (frame.address) shown.instruction_reference = fmt::format("{:#x}", *frame.address);
    return shown;
}

void add_ended(std::set<protocol::ThreadId>& ever_listed, protocol::ThreadsResponse& response) {
    std::set<protocol::ThreadId> ended = ever_listed;
    for (const auto& [id, name] : response.threads) {
        ended.erase(id);
        ever_listed.insert(id);
    }
    for (const protocol::ThreadId id : ended) response.threads.push_back({id, "(ended)"});
}

}  // namespace

Task<protocol::ThreadsResponse> threads(Session& session, protocol::NoArguments /*arguments*/) {
    protocol::ThreadsResponse response;
    if (!session.has_debugger()) co_return response;
    debugger::Debugger& debugger = session.debugger();
    const bool stopped = debugger.run().state() == debugger::RunState::stopped;

    if (const std::optional<backend::GpuThread> focus = session.focus().thread()) {
        std::string name = "GPU";
        if (stopped) name += ": " + co_await gpu::name_of(debugger, *focus);
        response.threads.push_back({gpu_focus_id, name});
    }
    for (const auto& [slot, entry] : session.listed_threads().entries())
        response.threads.push_back({id_of_slot(slot), "GPU " + gpu::describe(entry)});
    if (stopped) co_await debugger.host_threads().refresh();
    for (const auto& [thread, name] : debugger.host_threads().names()) {
        const std::string label = fmt::format("Host thread {}", static_cast<int>(thread));
        response.threads.push_back({id_of(thread), name.empty() ? label : fmt::format("{}: {}", label, name)});
    }
    if (session.client().keeps_ended_threads()) add_ended(session.handles().threads_ever_listed, response);
    co_return response;
}

Task<protocol::StackTraceResponse> stack_trace(Session& session, protocol::StackTraceArguments arguments) {
    protocol::StackTraceResponse response{.total_frames = 0};
    // After an error, it would go on showing another thread's stack.
    if (session.handles().threads_ever_listed.contains(arguments.thread) && !session.find_thread(arguments.thread))
        co_return response;
    const debugger::AnyThread thread = session.thread(arguments.thread);
    const auto first = static_cast<std::size_t>(arguments.start_frame);
    const std::size_t asked =
        arguments.levels == 0 ? most_frames_per_reply : static_cast<std::size_t>(arguments.levels);
    const auto listed = session.listed_threads().entries().find(slot_of(arguments.thread));
    if (listed != session.listed_threads().entries().end() && !listed->second.resident) co_return response;
    debugger::Stacks::Stack stack = co_await session.debugger().stacks().stack(thread, first + asked);
    if (const std::optional<gpu::Diagnosis>& diagnosis = session.reporter().diagnosis()) {
        if (diagnosis->kind == gpu::Diagnosis::Kind::fault) rewind_to_fault(*diagnosis, thread, stack.frames);
        if (arguments.thread == session.reporter().last_stop().thread &&
            (diagnosis->kind != gpu::Diagnosis::Kind::fault || thread == debugger::AnyThread(diagnosis->thread)))
            fade_library_frames(session.debugger().backend().toolchain(), *diagnosis, stack.frames);
    }
    for (std::size_t level = first; level < std::min(first + asked, stack.frames.size()); ++level) {
        response.frames.push_back(present_frame(session, thread, stack.frames[level]));
    }
    // DAP lets the total fall short of the truth, as long as it is more than the client has.
    response.total_frames = static_cast<std::int32_t>(stack.frames.size() + (stack.complete ? 0 : 1));
    co_return response;
}

}  // namespace gpudap::dap::handlers
