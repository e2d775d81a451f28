#include <fmt/format.h>

#include <set>
#include <vector>

#include "dap/handlers/handlers.hpp"
#include "session/inspection/stacks.hpp"

namespace gpudap::dap::handlers {
namespace {

/// A stack overflow has hundreds of thousands of frames. `totalFrames` tells the client that it can ask for more.
constexpr std::size_t most_frames_per_reply = 1000;

protocol::StackFrame present_frame(Adapter& adapter, const session::Frame& frame) {
    protocol::StackFrame shown{.id = adapter.handles().frames.add(frame.context), .name = frame.name};
    if (frame.is_python) adapter.handles().python_frames.insert(shown.id);
    if (frame.source && frame.is_above_users_line && frame.context.gpu_thread() != nullptr)
        shown.name += " at " + gpu::to_string(gpu::CodePlace{frame.source});
    if (frame.source && !frame.is_above_users_line) {
        shown.source = adapter.source(frame.source->file);
        shown.line = adapter.client().to_client_line(frame.source->line);
        shown.column = adapter.client().first_column();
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

Task<protocol::ThreadsResponse> threads(Adapter& adapter, protocol::NoArguments /*arguments*/) {
    protocol::ThreadsResponse response;
    if (adapter.find_debuggee() == nullptr) co_return response;
    const std::vector<session::ThreadRow> rows = co_await adapter.debuggee().threads().rows();
    for (const session::ThreadRow& row : rows) response.threads.push_back({id_of(row.key), row.name});
    if (adapter.client().keeps_ended_threads()) add_ended(adapter.handles().threads_ever_listed, response);
    co_return response;
}

Task<protocol::StackTraceResponse> stack_trace(Adapter& adapter, protocol::StackTraceArguments arguments) {
    // A client that keeps ended threads gets an empty stack, since after an error it would go on showing another's.
    if (!adapter.handles().threads_ever_listed.contains(arguments.thread)) adapter.thread(arguments.thread);
    const std::size_t count =
        arguments.levels == 0 ? most_frames_per_reply : static_cast<std::size_t>(arguments.levels);
    const session::StackPage page = co_await session::read_stack(
        adapter.debuggee(), key_of(arguments.thread), static_cast<std::size_t>(arguments.start_frame), count);
    protocol::StackTraceResponse response{.total_frames = static_cast<std::int32_t>(page.total)};
    for (const session::Frame& frame : page.frames) response.frames.push_back(present_frame(adapter, frame));
    co_return response;
}

}  // namespace gpudap::dap::handlers
