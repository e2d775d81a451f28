#include "session/breakpoints/unbound_breakpoints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "backend/file_kind.hpp"
#include "backend/gpu_code.hpp"
#include "session/debuggee.hpp"

namespace gpudap::session {
namespace {

using backend::DebugDetail;

std::string file_name_of(const std::string& path) {
    return path.substr(path.find_last_of("/\\") + 1);
}

/// There is no detail if the program is on another machine, or holds no GPU code itself.
std::optional<DebugDetail> detail_of(Debuggee& debuggee, const std::string& editors_path) {
    const debugger::Target& target = debuggee.debugger().target();
    if (target.through_pipe || debuggee.connection().replay != nullptr || !backend::is_gpu_source(editors_path))
        return std::nullopt;
    return debuggee.sources().files().gpu_debug_detail(file_name_of(editors_path));
}

/// The result is a sentence if the program's file already shows that no kernel in this source can stop.
std::string foresee_unbound(Debuggee& debuggee, const std::string& editors_path) {
    const DebugDetail detail = detail_of(debuggee, editors_path).value_or(DebugDetail::full);
    if (detail == DebugDetail::full) return {};
    const std::string program = file_name_of(debuggee.debugger().target().program);
    return debuggee.debugger().backend().toolchain().explain_missing_detail(program, detail);
}

struct Reason {
    std::string text;
    /// An editor sends the breakpoints of all the programs in a project, most of which need no word in the console.
    bool is_worth_a_warning = true;
};

Task<Reason> find_reason(Debuggee& debuggee, std::string path) {
    debugger::Debugger& debugger = debuggee.debugger();
    const bool is_gpu = backend::is_gpu_source(path);
    if (const std::string_view limit = debugger.backend().locations().why_never_bound(path); !limit.empty())
        co_return Reason{std::string(limit)};
    if (is_gpu && !debugger.gpu_trouble().empty())
        co_return Reason{"The debugger could not reach the GPU: " + debugger.gpu_trouble() +
                         " 'gpu-dap doctor' checks the driver."};

    const std::vector<std::string> namesakes =
        co_await debugger.symbols().namesakes_of(debuggee.sources().paths().to_debugger(path));
    const bool is_known = std::ranges::any_of(
        namesakes, [&](const std::string& known) { return debuggee.sources().paths().to_editor(known) == path; });
    if (!is_known && !namesakes.empty())
        co_return Reason{fmt::format("The program was built from {}. If that is this file, add {} to the launch.",
                                     namesakes.front(), spell_rule(rule_between(namesakes.front(), path)))};
    if (const std::string foreseen = foresee_unbound(debuggee, path); !foreseen.empty()) co_return Reason{foreseen};
    if (detail_of(debuggee, path) == DebugDetail::full && (is_known || backend::is_named_in_gpu_code(path)))
        co_return Reason{backend::is_named_in_gpu_code(path)
                             ? "The file has its debug information, but no kernel with code at this line was launched."
                             : "Either no kernel with code at this line was launched, or the file that includes it has "
                               "no debug information."};
    if (is_gpu)
        co_return Reason{
            "Either no kernel with code at this line was launched, or it has no debug information. 'gpu-dap doctor "
            "PROGRAM' tells which."};
    co_return Reason{
        is_known ? "No code for this line was loaded." : "The program has no debug information for this file.", false};
}

}  // namespace

debugger::BreakpointStatus add_forecast(Debuggee& debuggee, debugger::BreakpointStatus status) {
    const bool can_foresee =
        debuggee.debugger().has_gpu() && debuggee.debugger().run().state() != debugger::RunState::ended;
    if (status.state == debugger::BreakpointStatus::State::pending && status.source && can_foresee)
        status.message = mi::trim(foresee_unbound(debuggee, status.source->file) + " " + status.message);
    return status;
}

void explain_breakpoints_of_unfollowed_children(Debuggee& debuggee) {
    if (!debuggee.debugger().processes().has_started_children()) return;
    const ChildWatcher* const children = debuggee.connection().children.get();
    for (const debugger::SharedBinding& binding : debuggee.debugger().bindings().all()) {
        const auto* const line = std::get_if<mi::SourceLine>(&binding->spec.place);
        if (line == nullptr || !binding->number || binding->debugger_hits > 0 || binding->hits > 0) continue;
        if (children != nullptr && (children->has_held_any() || backend::is_named_in_gpu_code(line->file))) continue;
        const std::string text = fmt::format(
            "The breakpoint at {}:{} was not reached in this process. If a child process reaches it, that does not "
            "stop, "
            "since {}.",
            file_name_of(line->file), line->line,
            children != nullptr ? "only children that use a GPU are followed. Attach to the child, or add 'set "
                                  "follow-fork-mode child' to 'setupCommands'"
                                : "children are followed only in a launch on this machine with 'followChildren' true");
        debuggee.events().notify(text + "\n");
    }
}

Task<> explain_unbound_breakpoints(Debuggee& debuggee, const Breakpoints& breakpoints) {
    // The code of a job is in its children, and each of those speaks for itself.
    if (debuggee.connection().children && debuggee.connection().children->has_held_any()) co_return;
    const bool is_child = debuggee.debugger().target().is_child;
    std::map<std::string, Reason> reasons;
    const std::vector<debugger::SharedBinding> all = debuggee.debugger().bindings().all();
    for (const debugger::SharedBinding& binding : all) {
        const auto* const line = std::get_if<mi::SourceLine>(&binding->spec.place);
        const bool is_pending = binding->status.state == debugger::BreakpointStatus::State::pending;
        if (is_child && breakpoints.was_ever_bound(binding->status.id)) continue;
        if (is_pending && !binding->why_kept_pending.empty()) {
            const std::string text = fmt::format(
                "The condition '{}' is not valid in any code that was loaded for its breakpoint. {} "
                "If it is for a kernel, that may not have been launched, or may lack debug information.",
                binding->condition.text, binding->why_kept_pending);
            debuggee.debugger().bindings().explain(*binding, text);
            debuggee.events().warn(text);
            continue;
        }
        if (line == nullptr || !binding->number || !is_pending) continue;
        const bool is_first = !reasons.contains(line->file);
        if (is_first) {
            const Reason found = co_await find_reason(debuggee, line->file);
            reasons[line->file] = found;
        }
        const Reason& reason = reasons[line->file];
        debuggee.debugger().bindings().explain(*binding, reason.text);
        if (is_first && reason.is_worth_a_warning)
            debuggee.events().warn(fmt::format("The breakpoint at {}:{} found no code. {}", file_name_of(line->file),
                                               line->line, reason.text));
    }
}

}  // namespace gpudap::session
