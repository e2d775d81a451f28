#include "session/recordings/recorded_stops.hpp"

#include <fmt/format.h>
#include <algorithm>

#include <utility>
#include <vector>

#include "base/error.hpp"
#include "gpu/threads/thread_facts.hpp"
#include "mi/commands.hpp"
#include "mi/parser.hpp"
#include "session/inspection/python_frames.hpp"

namespace gpudap::session {
namespace {

using debugger::AnyThread;
using debugger::Debugger;

// These limit the work at each stop.
constexpr std::size_t most_frames_with_locals = 32;
constexpr std::size_t most_other_threads = 16;

/// The text has the syntax of MI results, so that fields can be added.
std::string format_stop(const debugger::Stop& stop) {
    std::string text = fmt::format("reason={},thread={}", mi::quote(to_string(stop.reason)),
                                   mi::quote(debugger::to_string(stop.thread)));
    if (stop.breakpoint) text += fmt::format(R"(,breakpoint="{}")", static_cast<int>(*stop.breakpoint));
    if (!stop.summary.empty()) text += ",summary=" + mi::quote(stop.summary);
    if (!stop.explanation.empty()) text += ",explanation=" + mi::quote(stop.explanation);
    if (!stop.return_variable.empty()) text += ",returned=" + mi::quote(stop.return_variable);
    if (stop.hides_inlined_toolkit) text += R"(,inlinedToolkit="hidden")";
    if (stop.movement != debugger::Movement::unknown)
        text += stop.movement == debugger::Movement::some ? R"(,movement="some")" : R"(,movement="none")";
    return text;
}

std::optional<debugger::Stop> parse_stop(const std::string& text) {
    const mi::Record record = mi::parse_line("*stop," + text);
    const auto* const parsed = std::get_if<mi::AsyncRecord>(&record);
    if (parsed == nullptr) return std::nullopt;
    const mi::Value& fields = parsed->results;
    const std::optional<debugger::StopReason> reason = debugger::parse_stop_reason(fields["reason"].text());
    const std::optional<AnyThread> thread = debugger::parse_thread(fields["thread"].text());
    if (!reason || !thread) return std::nullopt;
    debugger::Stop stop{
        *reason, *thread, {}, fields["summary"].text(), fields["explanation"].text(), fields["returned"].text()};
    if (const std::optional<int> number = fields["breakpoint"].number<int>())
        stop.breakpoint = mi::BreakpointNumber{*number};
    stop.hides_inlined_toolkit = fields["inlinedToolkit"].text() == "hidden";
    if (fields.has("movement"))
        stop.movement = fields["movement"].text() == "some" ? debugger::Movement::some : debugger::Movement::none;
    return stop;
}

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

Task<> read_stopped_thread(Debugger& debugger, AnyThread thread, Sources& sources) {
    const debugger::Stacks::Stack stack = co_await debugger.stacks().stack(thread, 1);
    std::size_t frames_read = 0;
    for (const mi::Frame& frame : stack.frames) {
        const std::string file = frame.source ? frame.source->file : "";
        if (!file.empty()) co_await ignoring_errors(sources.record(debugger, file));
        if (frame.level > 0 && (!frame.source || frames_read >= most_frames_with_locals)) continue;
        ++frames_read;
        const debugger::Context context{thread, frame.level};
        co_await ignoring_errors(read_locals(debugger, context));
    }
    if (const auto* gpu_thread = std::get_if<backend::GpuThread>(&thread)) {
        co_await debugger.modules().with_inlined_calls(stack.frames);
        co_await gpu::facts_about(debugger, *gpu_thread, 0);
    }
}

Task<> read_python_frames(Debugger& debugger, mi::ThreadId thread, Sources& sources) {
    const AnyThread subject = thread;
    const debugger::Stacks::Stack native =
        co_await debugger.stacks().stack(subject, debugger::native_frames_around_python);
    if (std::ranges::none_of(native.frames, debugger::is_interpreters_function, &mi::Frame::function)) co_return;
    const debugger::PythonStacks::Stack stack = co_await debugger.python().stack(thread);
    for (const debugger::PythonFrame& frame : stack.frames) {
        if (frame.is_users()) co_await ignoring_errors(sources.record(debugger, frame.source.file));
    }
}

Task<> read_host_stacks(Debugger& debugger, Sources& sources) {
    co_await debugger.host_threads().refresh();
    std::vector<AnyThread> threads;
    for (const auto& [id, name] : debugger.host_threads().names()) {
        if (threads.size() < most_other_threads) threads.emplace_back(id);
    }
    for (const AnyThread& thread : threads) {
        const debugger::Stacks::Stack innermost = co_await debugger.stacks().stack(thread, 1);
        if (may_run_python(debugger, innermost.frames))
            co_await read_python_frames(debugger, std::get<mi::ThreadId>(thread), sources);
    }
}

}  // namespace

Task<> record_stop(Debugger& debugger, debugger::Stop stop, RunRecorder& recorder, Sources& sources) {
    recorder.note({recording::Entry::Kind::stop, format_stop(stop)});
    debugger.read_afresh();
    co_await ignoring_errors(read_stopped_thread(debugger, stop.thread, sources));
    co_await ignoring_errors(read_host_stacks(debugger, sources));
}

std::optional<debugger::Stop> RecordedHits::next_shown() {
    if (shown_so_far_ >= replay_.shown_stops().size()) return std::nullopt;
    return parse_stop(replay_.shown_stops()[shown_so_far_++]);
}

// A step out of an inlined function may have been recorded as another command, which the pipeline then works out again.
bool RecordedHits::dictates_command(const debugger::Motion& motion) const {
    const auto* const next = replay_.next_resume();
    return motion.asked.kind != debugger::MotionKind::step_out || next == nullptr ||
           (next->command == mi::commands::finish().text() && next->context.ends_with(" frame 0"));
}

Task<std::optional<debugger::Stop>> RecordedHits::stop_owed_before(const debugger::Motion& /*motion*/) {
    co_return next_shown();
}

Task<bool> RecordedHits::passes(debugger::Halt& halt, const debugger::Motion& /*motion*/) {
    shown_so_far_ = 0;
    halt.stop = next_shown().value_or(halt.stop);
    co_return false;
}

}  // namespace gpudap::session
