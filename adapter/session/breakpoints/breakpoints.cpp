#include "session/breakpoints/breakpoints.hpp"

#include <algorithm>
#include <set>
#include <variant>

#include "base/error.hpp"
#include "mi/text.hpp"
#include "session/breakpoints/unbound_breakpoints.hpp"
#include "session/process.hpp"

namespace gpudap::session {

using debugger::BreakpointSpec;
using debugger::BreakpointStatus;

BreakpointSpec with_options(BreakpointSpec spec, const BreakpointOptions& options) {
    spec.condition = mi::trim(options.condition);
    spec.refusal = debugger::refusal_of_condition(spec.condition);
    try {
        spec.hits = debugger::HitCondition::parse(options.hit_condition);
        spec.log_message = debugger::parse_log_message(options.log_message);
    } catch (const Error& error) {
        spec.refusal = error.what();
    }
    return spec;
}

std::vector<Debuggee*> Breakpoints::debuggees() const {
    std::vector<Debuggee*> found;
    for (const std::shared_ptr<Process>& process : processes_()) {
        if (Debuggee* const debuggee = process->debuggee()) found.push_back(debuggee);
    }
    return found;
}

std::vector<Breakpoints::Breakpoint> Breakpoints::all() const {
    std::vector<Breakpoint> found;
    for (const auto& [group, members] : groups_) found.insert(found.end(), members.begin(), members.end());
    return found;
}

Breakpoints::Breakpoint Breakpoints::new_breakpoint(BreakpointSpec spec) {
    const bool has_started = std::ranges::any_of(
        debuggees(), [](Debuggee* debuggee) { return debuggee->debugger().bindings().has_program_started(); });
    if (spec.names_address() && !has_started && spec.refusal.empty())
        spec.refusal = "An address means nothing until the program runs. Set this again then.";
    return {debugger::BreakpointId{++last_id_}, std::move(spec), false, addressed_process_};
}

bool Breakpoints::is_still_wanted(const Breakpoint& breakpoint, const BreakpointSpec& spec) const {
    for (Debuggee* const debuggee : debuggees()) {
        const debugger::Binding* const binding = debuggee->debugger().bindings().find(breakpoint.id);
        if (binding != nullptr && binding->went_unanswered) return false;
    }
    // An editor that was told of a breakpoint from the console sends it back without its condition.
    return breakpoint.spec == spec || (breakpoint.made_in_console && spec == BreakpointSpec{breakpoint.spec.place});
}

Task<std::vector<BreakpointStatus>> Breakpoints::replace(BreakpointGroup group, std::vector<BreakpointSpec> specs) {
    std::vector<Breakpoint> before = std::exchange(groups_[group], {});
    std::vector<Breakpoint> wanted;
    for (BreakpointSpec& spec : specs) {
        const auto kept =
            std::ranges::find_if(before, [&](const Breakpoint& old) { return is_still_wanted(old, spec); });
        wanted.push_back(kept != before.end() ? *kept : new_breakpoint(std::move(spec)));
        if (kept != before.end()) before.erase(kept);
    }
    groups_[group] = wanted;

    using Kind = BreakpointGroup::Kind;
    const bool by_address =
        group.kind == Kind::console_data || group.kind == Kind::data || group.kind == Kind::instructions;
    const std::vector<std::shared_ptr<Process>> processes = processes_();
    for (const std::shared_ptr<Process>& process : processes) {
        Debuggee* const debuggee = process->debuggee();
        if (debuggee == nullptr) continue;
        // An address is checked and a watch is set from a halted thread, and gdbserver changes nothing in a running
        // program.
        if (by_address || !debuggee->debugger().target().remote.empty()) {
            co_await debuggee->debugger().run().while_halted(apply(*debuggee, wanted, by_address && !wanted.empty()));
        } else {
            co_await apply(*debuggee, wanted, false);
        }
    }
    std::vector<BreakpointStatus> statuses;
    statuses.reserve(wanted.size());
    for (const Breakpoint& breakpoint : wanted) statuses.push_back(with_forecast(status_of(breakpoint)));
    co_return statuses;
}

Task<> Breakpoints::apply(Debuggee& debuggee, std::vector<Breakpoint> group, bool needs_host_thread) {
    const auto& threads = debuggee.debugger().host_threads().names();
    if (needs_host_thread && !threads.empty())
        co_await debuggee.debugger().selection().try_select(threads.begin()->first);
    unbind_unwanted(debuggee);
    for (const Breakpoint& breakpoint : group) co_await bind_if_missing(debuggee, breakpoint);
    if (needs_host_thread) co_await watch_in_running_launch(debuggee, group);
}

// A launch that was made with no monitors cannot be given any.
Task<> Breakpoints::watch_in_running_launch(Debuggee& debuggee, std::vector<Breakpoint> group) {
    debugger::Debugger& debugger = debuggee.debugger();
    std::vector<debugger::SharedBinding> watches = debugger.bindings().all();
    std::erase_if(watches, [&group](const debugger::SharedBinding& each) {
        return !std::holds_alternative<debugger::WatchedGpuData>(each->spec.place) ||
               each->status.state != BreakpointStatus::State::bound ||
               std::ranges::count(group, each->status.id, &Breakpoint::id) == 0;
    });
    if (watches.empty() || !debugger.bindings().has_program_started()) co_return;
    const bool is_reached = co_await debugger.monitors().reach_running_launch();
    if (is_reached) co_return;
    const std::vector<backend::Kernel> running = co_await debugger.kernels();
    if (running.empty()) co_return;
    watches.back()->status.message = "It acts from the next launch on, and not in the kernel that is running.";
    if (!watches.back()->spec.names_address())
        watches.back()->status.message += " Restart to have it act from the start.";
    debuggee.events().notify("A data breakpoint is set. " + watches.back()->status.message + "\n");
}

std::vector<BreakpointSpec> Breakpoints::specs_of(const BreakpointGroup& group) const {
    std::vector<BreakpointSpec> specs;
    if (const auto found = groups_.find(group); found != groups_.end()) {
        for (const Breakpoint& breakpoint : found->second) specs.push_back(breakpoint.spec);
    }
    return specs;
}

void Breakpoints::unbind_unwanted(Debuggee& debuggee) const {
    std::set<debugger::BreakpointId> wanted;
    for (const Breakpoint& breakpoint : all()) wanted.insert(breakpoint.id);
    debugger::Bindings& bindings = debuggee.debugger().bindings();
    for (const debugger::SharedBinding& binding : bindings.all()) {
        if (!wanted.contains(binding->status.id)) bindings.unbind(binding->status.id);
    }
}

Task<> Breakpoints::bind_if_missing(Debuggee& debuggee, Breakpoint breakpoint) {
    debugger::Bindings& bindings = debuggee.debugger().bindings();
    const ProcessId owner = std::max(breakpoint.owner_of_address, debuggees().front()->events().process());
    const bool is_of_one_process = breakpoint.spec.names_address() || breakpoint.spec.is_on_data();
    const bool is_foreign_address = is_of_one_process && debuggee.events().process() != owner;
    if (!bindings.is_open() || !breakpoint.spec.refusal.empty() || is_foreign_address) co_return;
    if (bindings.find(breakpoint.id) != nullptr) co_return;
    const debugger::SharedBinding binding = co_await bindings.bind(breakpoint.spec, unbound_status(breakpoint));
    const auto& threads = debuggee.debugger().host_threads().names();
    const debugger::AnyThread selected = threads.empty() ? debugger::AnyThread() : threads.begin()->first;
    co_await debuggee.debugger().hits().study(binding, selected);
}

Task<> Breakpoints::bind_in(Debuggee& debuggee) {
    const std::vector<Breakpoint> wanted = all();
    for (const Breakpoint& breakpoint : wanted) {
        const BreakpointStatus before = status_of(breakpoint);
        co_await bind_if_missing(debuggee, breakpoint);
        if (const BreakpointStatus now = status_of(breakpoint); now != before) announce(now, BreakpointChange::changed);
    }
}

void Breakpoints::prepare_for_restart() {
    ever_bound_.clear();
    for (auto& [group, members] : groups_) {
        for (Breakpoint& breakpoint : members) {
            if (!breakpoint.spec.names_address() || !breakpoint.spec.refusal.empty()) continue;
            breakpoint.spec.refusal = "Its address was one of the last run. Remove it, and set it again.";
            announce(unbound_status(breakpoint), BreakpointChange::changed);
        }
    }
}

BreakpointStatus Breakpoints::unbound_status(const Breakpoint& breakpoint) const {
    const std::vector<std::shared_ptr<Process>> processes = processes_();
    BreakpointStatus status{.id = breakpoint.id, .message = std::string(debugger::debugger_not_started)};
    if (!processes.empty()) status.message = processes.front()->why_breakpoints_wait();
    if (!breakpoint.spec.refusal.empty()) status.set(BreakpointStatus::State::failed, breakpoint.spec.refusal);
    if (const auto* const line = std::get_if<mi::SourceLine>(&breakpoint.spec.place)) status.source = *line;
    if (const auto* const code = std::get_if<debugger::CodeAddress>(&breakpoint.spec.place))
        status.address = code->address;
    return status;
}

// The processes of a job need not all have the code, so the user sees the binding that has come furthest.
BreakpointStatus Breakpoints::status_of(const Breakpoint& breakpoint) const {
    const debugger::Binding* best = nullptr;
    for (Debuggee* const debuggee : debuggees()) {
        const debugger::Binding* const binding = debuggee->debugger().bindings().find(breakpoint.id);
        if (binding != nullptr && (best == nullptr || binding->status.state > best->status.state)) best = binding;
    }
    return best != nullptr && breakpoint.spec.refusal.empty() ? best->status : unbound_status(breakpoint);
}

BreakpointStatus Breakpoints::with_forecast(BreakpointStatus status) const {
    const std::vector<Debuggee*> found = debuggees();
    return found.empty() ? status : add_forecast(*found.front(), std::move(status));
}

void Breakpoints::announce(const BreakpointStatus& status, BreakpointChange change) const {
    events_.send(BreakpointChanged{with_forecast(status), change});
    // A grey dot is easy to miss, and the program is about to run past it.
    if (change == BreakpointChange::changed && status.state == BreakpointStatus::State::failed)
        events_.warn("A breakpoint failed: " + status.message);
}

void Breakpoints::on_binding_changed(const BreakpointStatus& status) {
    if (status.state == BreakpointStatus::State::bound) ever_bound_.insert(status.id);
    for (const auto& [group, members] : groups_) {
        const auto changed = std::ranges::find(members, status.id, &Breakpoint::id);
        if (changed != members.end() && status_of(*changed) == status) announce(status, BreakpointChange::changed);
    }
}

debugger::BreakpointId Breakpoints::adopt(const BreakpointSpec& spec, BreakpointStatus status) {
    status.id = debugger::BreakpointId{++last_id_};
    groups_[{BreakpointGroup::Kind::file, std::get<mi::SourceLine>(spec.place).file}].push_back(
        {status.id, spec, true});
    announce(status, BreakpointChange::added);
    return status.id;
}

void Breakpoints::on_deleted_in_console(const BreakpointStatus& status) {
    for (auto& [group, members] : groups_)
        std::erase_if(members, [&status](const Breakpoint& breakpoint) { return breakpoint.id == status.id; });
    announce(status, BreakpointChange::removed);
    for (Debuggee* const debuggee : debuggees()) unbind_unwanted(*debuggee);
}

}  // namespace gpudap::session
