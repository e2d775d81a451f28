#include "cli/triage/snapshot.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "backend/file_kind.hpp"
#include "backend/generated_names.hpp"
#include "base/error.hpp"
#include "session/inspection/gpu_commands.hpp"
#include "session/inspection/result_json.hpp"
#include "session/inspection/stacks.hpp"

namespace gpudap::cli {
namespace {

using json::Json;

constexpr std::size_t most_frames_listed = 32;
constexpr std::size_t most_frames_above_python = 8;
constexpr int most_frames_with_locals = 8;

bool is_users_frame(const Json& frame) {
    return frame.value("isUsers", backend::is_users_source(frame.value("source", Json::object()).value("path", "")));
}

Task<Json> read_locals(session::Debuggee& debuggee, debugger::Context frame) {
    const std::vector<debugger::Variable> variables = co_await debuggee.debugger().values().locals(frame);
    Json locals = Json::array();
    for (const debugger::Variable& each : variables) {
        // A name that another hides is followed by a remark.
        if (!backend::is_generated_local(each.name.substr(0, each.name.find(' '))))
            locals.push_back({{"name", each.name}, {"type", each.type}, {"value", each.value}});
    }
    co_return locals;
}

/// A Python that was built with debug information, as pyenv's is, has sources that would pass for the user's.
void forget_interpreters_sources(std::vector<session::Frame>& frames) {
    const auto loop = std::ranges::find_if(frames, [](const session::Frame& frame) {
        return frame.source && !frame.is_python && frame.source->file.ends_with("/Python/ceval.c");
    });
    const std::string file = loop != frames.end() ? loop->source.value_or(mi::SourceLine()).file : "";
    if (file.empty()) return;
    const std::string folder = file.substr(0, file.rfind("Python/"));
    for (session::Frame& frame : frames) {
        if (frame.source && !frame.is_python && frame.source->file.starts_with(folder)) frame.source.reset();
    }
}

/// The interpreter's own frames would crowd out Python's, so of the native ones only the innermost and the user's stay.
void keep_pythons_frames(session::StackPage& page) {
    const bool has_python = std::ranges::any_of(page.frames, &session::Frame::is_python);
    forget_interpreters_sources(page.frames);
    std::vector<session::Frame> kept;
    bool is_past_python = false;
    for (session::Frame& frame : page.frames) {
        is_past_python = is_past_python || frame.is_python;
        if (has_python && !frame.is_python && debugger::is_interpreters_function(frame.whole_name)) continue;
        const bool is_users_native = frame.source && backend::is_users_source(frame.source->file);
        const bool is_innermost = !is_past_python && kept.size() < most_frames_above_python;
        if (!has_python || frame.is_python || is_innermost || is_users_native) kept.push_back(std::move(frame));
    }
    page.total -= page.frames.size() - kept.size();
    kept.resize(std::min(kept.size(), most_frames_listed));
    page.frames = std::move(kept);
}

/// A recording may hold no more of the stack than `innermost`.
Task<session::StackPage> with_pythons_frames(session::Debuggee& debuggee, session::ThreadKey thread,
                                             session::StackPage innermost) {
    session::StackPage page = std::move(innermost);
    try {
        page = co_await session::read_stack(debuggee, thread, 0, debugger::native_frames_around_python);
    } catch (const Error& error) {
        if (error.id() != ErrorId::not_recorded) throw;
    }
    keep_pythons_frames(page);
    co_return page;
}

Task<Json> read_thread(session::Debuggee& debuggee, session::ThreadRow thread) {
    session::StackPage page = co_await session::read_stack(debuggee, thread.key, 0, most_frames_listed);
    if (debuggee.debugger().processes().has_python() || std::ranges::any_of(page.frames, &session::Frame::is_python))
        page = co_await with_pythons_frames(debuggee, thread.key, std::move(page));
    Json stack = {{"thread", thread.name},
                  {"onGpu", std::holds_alternative<session::GpuFocus>(thread.key)},
                  {"totalFrames", page.total},
                  {"frames", Json::array()}};
    int opened = 0;
    for (const session::Frame& frame : page.frames) {
        Json listed = {{"function", frame.whole_name}};
        if (frame.name != frame.whole_name) listed["shortName"] = frame.name;
        const bool is_on_gpu = frame.context.gpu_thread() != nullptr;
        // The lines of a launch's stubs tell nothing.
        if (const std::optional<mi::SourceLine>& source = frame.source;
            source && (is_on_gpu || !frame.is_above_users_line))
            listed.update(
                {{"source", {{"path", debuggee.sources().describe(source->file).path}}}, {"line", source->line}});
        if (frame.is_python) {
            listed.update({{"language", "python"}, {"isUsers", frame.is_users_python}});
            stack["frames"].push_back(std::move(listed));
            continue;
        }
        // Inlined calls share their variables with the frame that they are in.
        const bool is_last = &frame == &page.frames.back();
        const bool is_repeat = !is_last && (&frame + 1)->context.same_frame(frame.context);
        const bool has_variables = is_users_frame(listed) || (is_on_gpu && is_last && !frame.source);
        if (!is_repeat && has_variables && opened++ < most_frames_with_locals) {
            Json locals = co_await read_locals(debuggee, frame.context);
            listed["locals"] = std::move(locals);
        }
        stack["frames"].push_back(std::move(listed));
    }
    co_return stack;
}

Task<> read_stacks(session::Debuggee& debuggee, bool is_failure, Json& stacks) {
    const session::ThreadKey stopped = debuggee.last_stop().thread;
    // The main thread shows what the host waits for.
    const std::array<session::ThreadKey, 3> wanted{stopped, mi::ThreadId{1}, session::GpuFocus{}};
    const std::vector<session::ThreadRow> threads = co_await debuggee.threads().rows();
    for (const session::ThreadRow& thread : threads) {
        if (std::ranges::count(wanted, thread.key) == 0) continue;
        Json stack = co_await read_thread(debuggee, thread);
        stacks.insert(is_failure && thread.key == stopped ? stacks.begin() : stacks.end(), std::move(stack));
    }
}

/// Adds where the threads are, and at a stop that is no failure moves the focus to a thread worth showing.
Task<> look_at_gpu(session::Debuggee& debuggee, std::optional<backend::GpuThread> suspect, gpu::Placements placements,
                   bool is_failure, Json& report) {
    if (!debuggee.debugger().has_gpu()) co_return;
    Work work;
    const std::vector<gpu::KernelLocations> kernels =
        co_await gpu::locate_threads(debuggee.debugger(), placements, work);
    if (kernels.empty()) co_return;
    report["where"] = mi::trim(to_text(gpu::outline_of(kernels)));
    for (const gpu::KernelLocations& each : kernels) report["kernels"].push_back(each.residency.kernel.name);
    if (is_failure) co_return;
    const gpu::FocusCommand any_thread;
    backend::GpuThread shown = suspect.value_or(backend::GpuThread{});
    if (!suspect) shown = co_await debuggee.threads().focus().resolve(any_thread);
    co_await debuggee.threads().move_focus(shown);
}

/// Gives nothing if the debugger sees no GPU, or if a command fails.
Task<std::optional<gpu::Diagnosis>> try_to_diagnose(session::Debuggee& debuggee, Json& notes) {
    if (!debuggee.debugger().has_gpu()) co_return std::nullopt;
    try {
        co_return co_await session::explain_stop(debuggee);
    } catch (const Error& error) {
        notes.push_back(std::string("The GPU could not be examined: ") + error.what());
    }
    co_return std::nullopt;
}

Task<> noting_failure(Task<> reads, Json& notes) {
    try {
        co_await reads;
    } catch (const Error& error) {
        notes.push_back(std::string("Not all could be read: ") + error.what());
    }
}

Json describe_signal(const session::Stopped& stop, const Json& stacks) {
    Json finding = {{"kind", "signal"}, {"name", stop.summary}, {"text", stop.explanation}};
    for (const Json& frame : stacks.empty() ? Json::array() : stacks.front()["frames"]) {
        if (!is_users_frame(frame)) continue;
        finding.update({{"function", frame["function"]}, {"source", frame["source"]}, {"line", frame["line"]}});
        break;
    }
    return finding;
}

}  // namespace

Task<bool> take_snapshot(session::Debuggee& debuggee, Json& report) {
    using Kind = gpu::Diagnosis::Kind;
    const session::Stopped stop = debuggee.last_stop();
    const bool is_failure = stop.reason == debugger::StopReason::exception;
    const std::optional<gpu::Diagnosis> diagnosed = co_await try_to_diagnose(debuggee, report["notes"]);
    gpu::Diagnosis why = diagnosed.value_or(gpu::Diagnosis{});
    const bool is_explained = why.kind != Kind::nothing && (why.kind != Kind::wait || !is_failure);
    // Nobody will continue.
    why.outcome_of_continuing.clear();
    if (is_explained) report["findings"].push_back(session::to_json(why, debuggee.sources()));

    const std::optional<backend::GpuThread> suspect = why.kind == Kind::wait ? std::optional(why.thread) : std::nullopt;
    co_await noting_failure(look_at_gpu(debuggee, suspect, why.placements, is_failure, report), report["notes"]);
    co_await noting_failure(read_stacks(debuggee, is_failure, report["stacks"]), report["notes"]);
    if (is_failure && !is_explained && stop.summary != debugger::failed_resume_summary)
        report["findings"].push_back(describe_signal(stop, report["stacks"]));
    co_return diagnosed.has_value();
}

}  // namespace gpudap::cli
