#include "debugger/breakpoints/bindings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/error.hpp"
#include "debugger/breakpoints/breakpoint_setter.hpp"
#include "debugger/breakpoints/host_form.hpp"
#include "debugger/values/maths_calls.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

namespace commands = mi::commands;
using link::Effect;
using State = BreakpointStatus::State;
using Location = mi::BreakpointLocation;

constexpr const char* inherited_advice = " On the GPU, write a member that the class inherits as 'this->name'.";

struct LocationSummary {
    bool bound = false;
    /// This is the asked line if any location is on it.
    std::optional<mi::SourceLine> source;
    bool condition_rejected = false;
    bool is_rejected_in_class = false;
    /// A location on this line may only stand in for code that has not loaded.
    std::optional<int> slid_to;
    std::vector<std::uint64_t> addresses;
};

/// `expected_line` is missing if the breakpoint may lie on any.
LocationSummary summarise_locations(const mi::Breakpoint& breakpoint, std::optional<int> asked_line,
                                    std::optional<int> expected_line, const backend::Locations& locations,
                                    bool program_started) {
    LocationSummary found;
    for (const Location& location : breakpoint.locations) {
        if (!location.address || location.state == Location::State::disabled || location.is_in_linkers_stub) continue;
        if (breakpoint.enabled && location.state == Location::State::enabled)
            found.addresses.push_back(*location.address);
        if (!locations.is_settled(location, expected_line, program_started)) {
            if (asked_line && location.source && location.source->line != *asked_line)
                found.slid_to = location.source->line;
        } else if (location.state == Location::State::invalid_condition) {
            found.condition_rejected = true;
            found.is_rejected_in_class = location.function.find("::") != std::string::npos;
        } else {
            found.bound = true;
            if (!found.source || found.source->line != asked_line) found.source = location.source;
        }
    }
    return found;
}

/// This finds the line in "a.cu:5" or "-source a.cu -line 5". Before a kernel loads, the location's own line is
/// another.
std::optional<int> line_as_typed(std::string_view location) {
    const std::size_t last = location.find_last_of(": ");
    return last == std::string_view::npos ? std::nullopt : mi::to_number<int>(location.substr(last + 1));
}

std::string why_condition_is_rejected(const Binding& binding) {
    return fmt::format("The condition '{}' is not valid here, so this breakpoint cannot stop. {}",
                       binding.spec.condition,
                       binding.condition_error.empty() ? "Check its names and syntax." : binding.condition_error);
}

}  // namespace

void Bindings::open(bool lists_waiting_threads, bool searches) {
    is_open_ = true;
    lists_waiting_threads_ = lists_waiting_threads;
    searches_ = lists_waiting_threads && searches;
}

void Bindings::close(std::string reason) {
    is_open_ = false;
    why_closed_ = std::move(reason);
    on_change_();
}

// Several folders may be mapped to one, and a build in another folder leaves names such as /build/../src/a.cpp, which
// the debugger matches only as they are spelled. So the program's own names come first.
Task<std::string> Bindings::debugger_spelling(std::string users_path) {
    const std::string mapped = owner_.debugger_path(users_path);
    if (mapped == users_path || !is_open_) co_return mapped;
    const std::vector<std::string> namesakes = co_await namesakes_of(channel_, mapped);
    for (const std::string& known : namesakes) {
        if (owner_.users_path(known) == users_path) co_return known;
    }
    co_return mapped;
}

Task<> Bindings::make(Binding& binding, BreakpointSpec spec) {
    const MadeBreakpoint made =
        co_await make_breakpoint(channel_, std::move(spec), binding.condition, locations_.binds_in_kernels());
    binding.number = made.breakpoint.number;
    binding.condition.was_reported = !made.breakpoint.condition.empty();
    binding.condition_error = made.condition_error;
    update(binding, made.breakpoint);
}

Task<SharedBinding> Bindings::bind(BreakpointSpec spec, BreakpointStatus status) {
    const SharedBinding added = std::make_shared<Binding>(Binding{spec, std::move(status)});
    bindings_.push_back(added);
    Binding& binding = *added;
    // The debugger has no part in these, and `Monitors` gives them their status.
    if (std::holds_alternative<WatchedGpuData>(spec.place)) {
        on_change_();
        co_return added;
    }
    try {
        if (auto* const line = std::get_if<mi::SourceLine>(&spec.place))
            line->file = co_await debugger_spelling(line->file);
        if (const auto* const line = std::get_if<mi::SourceLine>(&spec.place)) binding.debuggers_place = *line;
        if (const auto* const function = std::get_if<FunctionName>(&spec.place))
            binding.debuggers_place = function->name;
        binding.condition = {spec.condition};
        binding.condition.spelled_out = assume_computable(spec.condition).text;
        // Nobody can tell yet whether GPU code will load here. A hit on the host gives the condition back.
        binding.condition.withheld =
            (searches_ && spec.is_on_code() && binding.condition.can_be_withheld()) || is_tested_on_host(binding);
        if (binding.condition.can_be_withheld())
            binding.condition.stand_in = locations_.stand_in_for(binding.condition.computable_text());
        if (!binding.condition.stand_in.empty()) binding.condition.withheld = true;
        co_await make(binding, spec);
        binding.is_kept_for_host = lists_waiting_threads_ && binding.status.state == State::pending &&
                                   !binding.condition.withheld && needs_host_form(binding);
        if (const std::optional<mi::BreakpointNumber> first = binding.number; first && binding.is_kept_for_host) {
            removed_.insert(*first);
            channel_.post(commands::break_delete(*first), Effect::control);
            binding.condition.withheld = true;
            co_await make(binding, spec);
        }
    } catch (const Error& error) {
        binding.went_unanswered = error.id() == ErrorId::not_answering;
        binding.status.set(State::failed, error.what());
    } catch (const std::exception& error) {
        // One bad breakpoint does not fail the rest.
        binding.status.set(State::failed, error.what());
    }
    on_change_();
    co_return added;
}

void Bindings::unbind(BreakpointId id) {
    const Binding* const binding = find(id);
    if (const std::optional<mi::BreakpointNumber> number = binding != nullptr ? binding->number : std::nullopt) {
        removed_.insert(*number);
        if (is_open_) channel_.post(commands::break_delete(*number), Effect::control);
    }
    std::erase_if(bindings_, [id](const SharedBinding& each) { return each->status.id == id; });
    on_change_();
}

std::string Bindings::why_pending(const Binding& binding, std::optional<int> slid_to) const {
    const auto* const asked = std::get_if<mi::SourceLine>(&binding.spec.place);
    const std::string_view limit = asked != nullptr ? locations_.why_never_bound(asked->file) : "";
    if (!limit.empty() && !binding.slide_is_real) return std::string(limit);
    std::string message = "No code for this is loaded yet.";
    if (locations_.binds_in_kernels()) message += " A kernel loads when it is first launched.";
    if (slid_to) message += fmt::format(" If this is host code, it stops at line {}.", *slid_to);
    return message;
}

// The debugger puts a function's breakpoint in the linker's stub for it too, where no condition can be tested.
void Bindings::disable_stubs(const Binding& binding, const mi::Breakpoint& breakpoint) const {
    if (!std::holds_alternative<FunctionName>(binding.spec.place)) return;
    if (std::ranges::all_of(breakpoint.locations, &Location::is_in_linkers_stub)) return;
    for (const Location& location : breakpoint.locations) {
        if (location.is_in_linkers_stub && location.state != Location::State::disabled)
            channel_.post(commands::break_disable_location(location.number), Effect::unrecorded);
    }
}

void Bindings::update(Binding& binding, mi::Breakpoint breakpoint) const {
    binding.locations = breakpoint.locations;
    binding.is_enabled = breakpoint.enabled;
    for (Location& location : breakpoint.locations) {
        if (location.state == Location::State::disabled && binding.gated_functions.contains(location.function))
            location.state = Location::State::enabled;
    }
    disable_stubs(binding, breakpoint);
    const auto* const asked = std::get_if<mi::SourceLine>(&binding.spec.place);
    const std::optional<int> asked_line = asked != nullptr ? std::optional(asked->line) : std::nullopt;
    const bool is_doubted = may_stop_astray(binding) || locations_.may_be_parked(breakpoint);
    LocationSummary found = summarise_locations(breakpoint, asked_line, is_doubted ? asked_line : std::nullopt,
                                                locations_, program_started_);

    binding.addresses = std::move(found.addresses);
    binding.most_addresses = std::max(binding.most_addresses, binding.addresses.size());

    binding.newly_hit = binding.newly_hit || breakpoint.hits > binding.debugger_hits;
    binding.debugger_hits = breakpoint.hits;

    BreakpointStatus& status = binding.status;
    const bool needs_no_code = !binding.spec.is_on_code();
    if (!breakpoint.enabled) {
        status.set(State::failed, "It is disabled in the debugger. Use 'enable' in the console.");
    } else if (found.bound || needs_no_code) {
        status.set(State::bound, {});
        // The user's own spelling of the path stays, since the editor knows the file by it.
        if (found.source && !needs_no_code)
            status.source = {asked != nullptr ? asked->file : owner_.users_path(found.source->file),
                             found.source->line};
    } else if (found.condition_rejected) {
        const bool may_be_inherited = found.is_rejected_in_class && locations_.binds_in_kernels();
        status.set(State::failed, why_condition_is_rejected(binding) + (may_be_inherited ? inherited_advice : ""));
    } else if (status.state == State::pending) {
        // A breakpoint that was bound stays so: its locations vanish for a moment whenever a module loads, and at exit.
        status.message = why_pending(binding, found.slid_to);
    }
}

bool Bindings::may_stop_astray(const Binding& binding) const {
    const auto* const asked = std::get_if<mi::SourceLine>(&binding.spec.place);
    if (asked == nullptr || binding.slide_is_real) return false;
    return locations_.may_stop_astray(asked->file);
}

void Bindings::confirm_slide(Binding& binding, int line) {
    binding.slide_is_real = true;
    binding.status.set(State::bound, {});
    if (binding.status.source) binding.status.source->line = line;
    owner_.on_binding_changed(binding.status);
}

void Bindings::explain(Binding& binding, std::string message) {
    binding.status.message = std::move(message);
    owner_.on_binding_changed(binding.status);
}

void Bindings::on_created(const mi::Breakpoint& breakpoint) {
    // The debugger makes a breakpoint of its own to halt at `main`, before the program starts.
    if (!adopts_ || breakpoint.type != "breakpoint" || (breakpoint.temporary && !program_started_)) return;
    unplaced_.insert(breakpoint.number);
    try_to_adopt(breakpoint);
}

void Bindings::try_to_adopt(const mi::Breakpoint& breakpoint) {
    const auto placed =
        std::ranges::find_if(breakpoint.locations, [](const Location& each) { return each.source.has_value(); });
    if (placed == breakpoint.locations.end() || unplaced_.erase(breakpoint.number) == 0) return;
    mi::SourceLine line = placed->source.value_or(mi::SourceLine{});
    if (locations_.binds_in_kernels()) line.line = line_as_typed(breakpoint.original_location).value_or(line.line);
    const mi::SourceLine debuggers_line = line;
    line.file = owner_.users_path(line.file);
    Binding binding{.spec = {line, breakpoint.condition},
                    .status = {.source = line},
                    .number = breakpoint.number,
                    .condition = {breakpoint.condition},
                    .debuggers_place = debuggers_line,
                    .is_temporary = breakpoint.temporary};
    update(binding, breakpoint);
    binding.status.id = owner_.adopt(binding.spec, binding.status);
    bindings_.push_back(std::make_shared<Binding>(std::move(binding)));
    follow_console(*bindings_.back());
    on_change_();
}

void Bindings::on_modified(const mi::Breakpoint& breakpoint) {
    Binding* const binding = binding_of(breakpoint.number);
    if (binding == nullptr) {
        try_to_adopt(breakpoint);
        return;
    }
    if (!is_open_) return;
    const BreakpointStatus before = binding->status;
    const std::size_t most_before = binding->most_addresses;
    mi::Breakpoint as_user_has_it = breakpoint;
    as_user_has_it.enabled = breakpoint.enabled || binding->suspended;
    update(*binding, as_user_has_it);
    if (binding->spec.is_on_code() && binding->condition.follow(breakpoint.condition)) follow_console(*binding);
    if (binding->most_addresses > most_before) {
        // The new place may be in a kernel that is about to run.
        binding->is_only_on_host = false;
        assign_condition(*binding);
        suspend(*binding, false);
    }
    on_change_();
    const bool only_reworded = before.state == State::pending && binding->status.state == State::pending;
    if (binding->status != before && !only_reworded) owner_.on_binding_changed(binding->status);
}

void Bindings::on_deleted(mi::BreakpointNumber number) {
    const Binding* const deleted = binding_of(number);
    if (deleted == nullptr || !is_open_) return;
    const BreakpointStatus status = deleted->status;
    std::erase_if(bindings_, [number](const SharedBinding& binding) { return binding->number == number; });
    on_change_();
    owner_.on_deleted_in_console(status);
}

void Bindings::on_stopped_at(mi::BreakpointNumber number) {
    const Binding* const binding = binding_of(number);
    if (binding == nullptr || !binding->ends_at_first_stop || !is_open_) return;
    const BreakpointStatus status = binding->status;
    unbind(status.id);
    owner_.on_deleted_in_console(status);
}

void Bindings::on_notice(std::string_view text) {
    constexpr std::string_view opening = "Error in re-setting breakpoint ";
    const std::size_t colon = text.find(':');
    if (!text.starts_with(opening) || colon == std::string_view::npos) return;
    const std::optional<int> number = mi::to_number<int>(text.substr(opening.size(), colon - opening.size()));
    Binding* const binding = number ? binding_of(mi::BreakpointNumber{*number}) : nullptr;
    if (binding != nullptr && !binding->condition.text.empty())
        binding->why_kept_pending = mi::trim(text.substr(colon + 1));
}

std::vector<SharedBinding> Bindings::take_hits(mi::BreakpointNumber number) {
    const Binding* const named = binding_of(number);
    std::vector<SharedBinding> hit;
    for (const SharedBinding& binding : bindings_) {
        const bool risen = std::exchange(binding->newly_hit, false);
        // The count of a breakpoint that is told to ignore hits rises too, wherever it is.
        const bool with_it =
            risen && named != nullptr &&
            std::ranges::find_first_of(binding->addresses, named->addresses) != binding->addresses.end();
        if (binding.get() == named || with_it) hit.push_back(binding);
    }
    return hit;
}

const Binding* Bindings::find(BreakpointId id) const {
    const auto found = std::ranges::find(bindings_, id, [](const SharedBinding& each) { return each->status.id; });
    return found != bindings_.end() ? found->get() : nullptr;
}

Binding* Bindings::binding_of(mi::BreakpointNumber number) const {
    const auto found = std::ranges::find(bindings_, number, &Binding::number);
    return found != bindings_.end() ? found->get() : nullptr;
}

bool Bindings::is_searched(const Binding& binding) const {
    if (!searches_ || !is_open_ || binding.is_temporary || !binding.number || binding_of(*binding.number) != &binding)
        return false;
    return binding.spec.is_on_code() &&
           (binding.condition.text.empty() ? binding.spec.is_quiet() : binding.condition.can_be_withheld());
}

bool Bindings::needs_host_form(const Binding& binding) const {
    return debugger::needs_host_form(binding.condition.text, locations_.binds_in_kernels());
}

bool Bindings::is_tested_on_host(const Binding& binding) const {
    const bool is_on_host = binding.is_only_on_host || !binding.spec.is_on_code() || !locations_.binds_in_kernels();
    return (is_on_host || binding.is_kept_for_host) && needs_host_form(binding);
}

void Bindings::change_condition(Binding& binding, Condition changed) {
    const std::string before = binding.condition.debuggers_text();
    binding.condition = std::move(changed);
    if (binding.condition.debuggers_text() == before) return;
    binding.condition.earlier_texts.insert(before);
    if (binding.number && is_open_) channel_.post(binding.condition.request(*binding.number));
}

void Bindings::assign_condition(Binding& binding) {
    // The debugger would disable a breakpoint with no place if its condition changed. Its first place brings us back.
    if (binding.most_addresses == 0) return;
    Condition changed = binding.condition;
    changed.withheld =
        !changed.stand_in.empty() || (is_searched(binding) && changed.can_be_withheld()) || is_tested_on_host(binding);
    if (!binding.is_only_on_host) changed.host_forms.clear();
    change_condition(binding, std::move(changed));
}

void Bindings::give_back_condition(Binding& binding) {
    Condition changed = binding.condition;
    changed.withheld = !changed.stand_in.empty();
    change_condition(binding, std::move(changed));
}

void Bindings::use_host_form(Binding& binding, std::uint64_t address, HostForm form) {
    Condition changed = binding.condition;
    changed.host_forms[address] = std::move(form);
    change_condition(binding, std::move(changed));
}

// The debugger disables each place where the condition is not valid, and sends no record of that.
void Bindings::reject_condition(Binding& binding, std::string error) {
    if (!binding.number || !is_open_) return;
    channel_.post(binding.condition.request(*binding.number));
    binding.condition_error = std::move(error);
    binding.status.set(State::failed, why_condition_is_rejected(binding));
    owner_.on_binding_changed(binding.status);
}

void Bindings::follow_console(Binding& binding) {
    if (!needs_host_form(binding)) return;
    if (binding.number && std::exchange(binding.is_temporary, false)) {
        binding.ends_at_first_stop = true;
        // No command makes a temporary breakpoint lasting, but this one has it outlast any run.
        const std::string line = fmt::format("enable count {} {}", INT32_MAX, static_cast<int>(*binding.number));
        channel_.post(commands::console(line), Effect::control);
    }
    assign_condition(binding);
}

void Bindings::stop_searching() {
    searches_ = false;
    for (const SharedBinding& binding : bindings_) assign_condition(*binding);
    on_change_();
}

void Bindings::suspend(Binding& binding, bool suspended) {
    if (std::exchange(binding.suspended, suspended) == suspended || !binding.number || !is_open_) return;
    channel_.post(suspended ? commands::break_disable(*binding.number) : commands::break_enable(*binding.number),
                  Effect::control);
}

void Bindings::ignore_hits(const Binding& binding, std::size_t count) {
    if (binding.number && is_open_)
        channel_.post({.command = commands::break_ignore(*binding.number, count),
                       .effect = Effect::control,
                       .captures_console = true});
}

}  // namespace gpudap::debugger
