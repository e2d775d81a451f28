#include "dap/recorded_stops.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "gpu/thread_facts.hpp"
#include "link/error.hpp"

namespace gpudap::dap {
namespace {

using debugger::AnyThread;
using debugger::Debugger;

// Limits on the work at each stop.
constexpr std::size_t most_frames_with_locals = 32;
constexpr std::size_t most_other_threads = 16;

Task<> ignoring_errors(Task<> reads) {
    try {
        co_await reads;
    } catch (const Error&) {
        // The failed reply is in the recording, and a replay gives the same error.
        co_return;
    }
}

Task<> read_members(Debugger& debugger, debugger::Children parent) {
    const debugger::Page all;
    co_await debugger.values().children(std::move(parent), all);
}

Task<> read_locals(Debugger& debugger, debugger::Context context) {
    const std::vector<debugger::Variable> locals = co_await debugger.values().locals(context);
    for (const debugger::Variable& local : locals) {
        // An array's text already holds its first elements.
        const std::optional<debugger::Children> children = local.children;
        if (!children || children->kind != debugger::Children::Kind::members) continue;
        co_await ignoring_errors(read_members(debugger, *children));
    }
}

Task<> read_stopped_thread(Debugger& debugger, AnyThread thread, Journal& journal) {
    const debugger::Stacks::Stack stack = co_await debugger.stacks().stack(thread, 1);
    std::size_t frames_read = 0;
    for (const mi::Frame& frame : stack.frames) {
        if (frame.source) journal.note_source(frame.source->file);
        if (frame.level > 0 && (!frame.source || frames_read >= most_frames_with_locals)) continue;
        ++frames_read;
        const debugger::Context context{thread, frame.level};
        co_await ignoring_errors(read_locals(debugger, context));
    }
    if (const auto* gpu_thread = std::get_if<backend::GpuThread>(&thread))
        co_await gpu::facts_about(debugger, *gpu_thread);
}

Task<> read_host_stacks(Debugger& debugger) {
    co_await debugger.stacks().refresh_threads();
    std::vector<AnyThread> threads;
    for (const auto& [id, name] : debugger.stacks().host_threads()) {
        if (threads.size() < most_other_threads) threads.emplace_back(id);
    }
    for (const AnyThread& thread : threads) co_await debugger.stacks().stack(thread, 1);
}

}  // namespace

Task<> record_stop(Debugger& debugger, debugger::Stop stop, Journal& journal) {
    journal.note_stop(fmt::format("{} {}", to_string(stop.reason), debugger::to_string(stop.thread)));
    co_await ignoring_errors(read_stopped_thread(debugger, stop.thread, journal));
    co_await ignoring_errors(read_host_stacks(debugger));
}

Task<std::optional<debugger::Stop>> RecordedStopPolicy::before_resume(debugger::Resume /*request*/) {
    co_return std::nullopt;
}

Task<debugger::StopPolicy::Verdict> RecordedStopPolicy::on_stop(debugger::Stop stop) {
    const std::string shown = replay_.shown_stop().value_or("");
    const std::size_t space = std::min(shown.find(' '), shown.size());
    const std::optional<debugger::StopReason> reason = debugger::parse_stop_reason(shown.substr(0, space));
    const std::optional<AnyThread> thread = debugger::parse_thread(mi::trim(shown.substr(space)));
    if (reason && thread && (*reason != stop.reason || *thread != stop.thread)) stop = {*reason, *thread};
    co_return stop;
}

}  // namespace gpudap::dap
