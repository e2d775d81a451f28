#include "debugger/breakpoints/breakpoints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/error.hpp"
#include "debugger/breakpoints/breakpoint_setter.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

namespace commands = mi::commands;
using link::Effect;
using State = BreakpointStatus::State;
using Location = mi::BreakpointLocation;

/// What a breakpoint's locations add up to.
struct Survey {
    bool bound = false;
    /// The asked line, if any location is on it.
    std::optional<mi::SourceLine> source;
    bool condition_rejected = false;
    /// The line of a location that may only stand in for code that has not loaded.
    std::optional<int> slid_to;
    std::vector<std::uint64_t> addresses;
};

/// `expected_line` is missing if the breakpoint may lie on any.
Survey survey(const mi::Breakpoint& breakpoint, std::optional<int> asked_line, std::optional<int> expected_line,
              const backend::Locations& locations, bool program_started) {
    Survey found;
    for (const Location& location : breakpoint.locations) {
        if (!location.address || location.state == Location::State::disabled) continue;
        if (breakpoint.enabled && location.state == Location::State::enabled)
            found.addresses.push_back(*location.address);
        if (!locations.is_settled(location, expected_line, program_started)) {
            if (asked_line && location.source && location.source->line != *asked_line)
                found.slid_to = location.source->line;
        } else if (location.state == Location::State::invalid_condition) {
            found.condition_rejected = true;
        } else {
            found.bound = true;
            if (!found.source || found.source->line != asked_line) found.source = location.source;
        }
    }
    return found;
}

void set_state(BreakpointStatus& status, State state, std::string message) {
    status.state = state;
    status.message = std::move(message);
}

/// An editor that was told of a breakpoint from the console sends it back without its condition.
bool is_still_wanted(const Breakpoints::Entry& entry, const BreakpointSpec& spec) {
    if (entry.went_unanswered) return false;
    return entry.spec == spec || (entry.made_in_console && spec == BreakpointSpec{entry.spec.place});
}

/// The line in "a.cu:5" or "-source a.cu -line 5". Before a kernel loads, the location's own line is another.
std::optional<int> line_as_typed(std::string_view location) {
    const std::size_t last = location.find_last_of(": ");
    return last == std::string_view::npos ? std::nullopt : mi::to_number<int>(location.substr(last + 1));
}

}  // namespace

std::shared_ptr<Breakpoints::Entry> Breakpoints::new_entry(BreakpointSpec spec) {
    BreakpointStatus status{BreakpointId{++last_id_}, State::pending, why_detached_};
    if (spec.names_address() && !program_started_ && spec.refusal.empty())
        spec.refusal = "An address means nothing until the program runs. Set this again then.";
    if (!spec.refusal.empty()) set_state(status, State::failed, spec.refusal);
    if (const auto* line = std::get_if<mi::SourceLine>(&spec.place)) status.source = *line;
    if (const auto* code = std::get_if<CodeAddress>(&spec.place)) status.address = code->address;
    return std::make_shared<Entry>(Entry{std::move(spec), std::move(status)});
}

Task<std::vector<BreakpointStatus>> Breakpoints::replace(std::string group, std::vector<BreakpointSpec> specs) {
    Entries dropped = std::exchange(groups_[group], {});
    Entries wanted;
    Entries added;
    for (BreakpointSpec& spec : specs) {
        const auto kept =
            std::ranges::find_if(dropped, [&spec](const auto& entry) { return is_still_wanted(*entry, spec); });
        if (kept != dropped.end()) {
            wanted.push_back(*kept);
            dropped.erase(kept);
        } else {
            wanted.push_back(new_entry(std::move(spec)));
            added.push_back(wanted.back());
        }
    }
    groups_[group] = wanted;

    for (const std::shared_ptr<Entry>& entry : dropped) {
        const std::optional<mi::BreakpointNumber> number = entry->number;
        if (number) removed_.insert(*number);
        if (number && channel_ != nullptr) channel_->post(commands::break_delete(*number), Effect::control);
    }
    for (const std::shared_ptr<Entry>& entry : added) co_await insert(*entry);

    std::vector<BreakpointStatus> statuses;
    for (const std::shared_ptr<Entry>& entry : wanted) statuses.push_back(entry->status);
    co_return statuses;
}

Task<> Breakpoints::attach(link::Channel& channel, const backend::Locations& locations, bool searches) {
    searches_ = searches;
    channel_ = &channel;
    locations_ = &locations;
    const Entries entries = all();
    for (const std::shared_ptr<Entry>& entry : entries) {
        const BreakpointStatus before = entry->status;
        co_await insert(*entry);
        if (entry->status != before) listener_.on_breakpoint(entry->status, Change::changed);
    }
}

void Breakpoints::detach(std::string reason) {
    channel_ = nullptr;
    why_detached_ = std::move(reason);
}

void Breakpoints::prepare_for_new_run() {
    detach("The debugger has not started yet.");
    program_started_ = false;
    adopts_ = false;
    unplaced_.clear();
    removed_.clear();
    for (const std::shared_ptr<Entry>& entry : all()) {
        *entry = {.spec = entry->spec, .status = entry->status, .made_in_console = entry->made_in_console};
        if (!entry->spec.refusal.empty()) continue;
        set_state(entry->status, State::pending, why_detached_);
        if (!entry->spec.names_address()) continue;
        entry->spec.refusal = "Its address was one of the last run. Remove it, and set it again.";
        set_state(entry->status, State::failed, entry->spec.refusal);
        listener_.on_breakpoint(entry->status, Change::changed);
    }
}

// Several folders may be mapped to one, and a build in another folder leaves names such as /build/../src/a.cpp, which
// the debugger matches only as they are spelled. So the program's own names come first.
Task<std::string> Breakpoints::debugger_spelling(std::string users_path) {
    const std::string mapped = listener_.debugger_path(users_path);
    if (mapped == users_path || channel_ == nullptr) co_return mapped;
    const std::vector<std::string> namesakes = co_await namesakes_of(*channel_, mapped);
    for (const std::string& known : namesakes) {
        if (listener_.users_path(known) == users_path) co_return known;
    }
    co_return mapped;
}

Task<> Breakpoints::insert(Entry& entry) {
    if (channel_ == nullptr || !entry.spec.refusal.empty()) co_return;
    link::Channel& channel = *channel_;
    BreakpointSpec spec = entry.spec;
    try {
        if (auto* const line = std::get_if<mi::SourceLine>(&spec.place))
            line->file = co_await debugger_spelling(line->file);
        entry.condition = {spec.condition};
        // Nobody can tell yet whether GPU code will load here. A hit on the host gives the condition back.
        entry.condition.withheld = searches_ && spec.is_on_code() && entry.condition.can_be_withheld();
        if (entry.condition.can_be_withheld()) entry.condition.stand_in = locations_->stand_in_for(spec.condition);
        if (!entry.condition.stand_in.empty()) entry.condition.withheld = true;
        const MadeBreakpoint made = co_await make_breakpoint(channel, spec, entry.condition);
        entry.number = made.breakpoint.number;
        entry.condition_error = made.condition_error;
        update(entry, made.breakpoint);
    } catch (const Error& error) {
        entry.went_unanswered = error.id() == ErrorId::not_answering;
        set_state(entry.status, State::failed, error.what());
    } catch (const std::exception& error) {
        // One bad breakpoint does not fail the rest.
        set_state(entry.status, State::failed, error.what());
    }
}

void Breakpoints::update(Entry& entry, const mi::Breakpoint& breakpoint) const {
    const auto* const asked = std::get_if<mi::SourceLine>(&entry.spec.place);
    const std::optional<int> asked_line = asked != nullptr ? std::optional(asked->line) : std::nullopt;
    const bool is_doubted = may_stop_astray(entry) || locations_->may_be_parked(breakpoint);
    Survey found =
        survey(breakpoint, asked_line, is_doubted ? asked_line : std::nullopt, *locations_, program_started_);

    entry.addresses = std::move(found.addresses);
    entry.most_addresses = std::max(entry.most_addresses, entry.addresses.size());

    entry.newly_hit = entry.newly_hit || breakpoint.hits > entry.debugger_hits;
    entry.debugger_hits = breakpoint.hits;

    BreakpointStatus& status = entry.status;
    const bool needs_no_code = !entry.spec.is_on_code();
    if (!breakpoint.enabled) {
        set_state(status, State::failed, "It is disabled in the debugger. Use 'enable' in the console.");
    } else if (found.bound || needs_no_code) {
        set_state(status, State::bound, {});
        // The user's own spelling of the path stays, since the editor knows the file by it.
        if (found.source && !needs_no_code)
            status.source = {asked != nullptr ? asked->file : listener_.users_path(found.source->file),
                             found.source->line};
    } else if (found.condition_rejected) {
        set_state(status, State::failed,
                  fmt::format("The condition '{}' is not valid here, so this breakpoint cannot stop. {}",
                              entry.spec.condition,
                              entry.condition_error.empty() ? "Check its names and syntax." : entry.condition_error));
    } else if (status.state == State::pending) {
        // One that was bound stays so: its locations vanish for a moment whenever a module loads, and at exit.
        status.message = "No code for this is loaded yet.";
        if (locations_->binds_in_kernels()) status.message += " A kernel loads when it is first launched.";
        if (found.slid_to) status.message += fmt::format(" If this is host code, it stops at line {}.", *found.slid_to);
        const std::string_view limit = asked != nullptr ? locations_->why_never_bound(asked->file) : "";
        if (!limit.empty() && !entry.slide_is_real) status.message = limit;
    }
}

bool Breakpoints::may_stop_astray(const Entry& entry) const {
    const auto* const asked = std::get_if<mi::SourceLine>(&entry.spec.place);
    if (asked == nullptr || entry.slide_is_real) return false;
    return locations_->may_stop_astray(asked->file);
}

void Breakpoints::confirm_slide(Entry& entry, int line) {
    entry.slide_is_real = true;
    set_state(entry.status, State::bound, {});
    if (entry.status.source) entry.status.source->line = line;
    listener_.on_breakpoint(entry.status, Change::changed);
}

void Breakpoints::explain(Entry& entry, std::string message) {
    entry.status.message = std::move(message);
    listener_.on_breakpoint(entry.status, Change::changed);
}

void Breakpoints::on_created(const mi::Breakpoint& breakpoint) {
    // The debugger makes one of its own to stop at `main`, before the program starts.
    if (!adopts_ || breakpoint.type != "breakpoint" || (breakpoint.temporary && !program_started_)) return;
    unplaced_.insert(breakpoint.number);
    try_to_adopt(breakpoint);
}

void Breakpoints::try_to_adopt(const mi::Breakpoint& breakpoint) {
    const auto placed =
        std::ranges::find_if(breakpoint.locations, [](const Location& each) { return each.source.has_value(); });
    if (placed == breakpoint.locations.end() || unplaced_.erase(breakpoint.number) == 0) return;
    mi::SourceLine line = placed->source.value_or(mi::SourceLine{});
    if (locations_->binds_in_kernels()) line.line = line_as_typed(breakpoint.original_location).value_or(line.line);
    line.file = listener_.users_path(line.file);
    const std::shared_ptr<Entry> entry = new_entry({line, breakpoint.condition});
    entry->number = breakpoint.number;
    entry->made_in_console = true;
    entry->is_temporary = breakpoint.temporary;
    entry->condition = {breakpoint.condition};
    update(*entry, breakpoint);
    groups_[group_of_file(line.file)].push_back(entry);
    listener_.on_breakpoint(entry->status, Change::added);
}

void Breakpoints::on_modified(const mi::Breakpoint& breakpoint) {
    Entry* const entry = entry_of(breakpoint.number);
    if (entry == nullptr) {
        try_to_adopt(breakpoint);
        return;
    }
    if (channel_ == nullptr) return;
    const BreakpointStatus before = entry->status;
    const std::size_t most_before = entry->most_addresses;
    mi::Breakpoint as_user_has_it = breakpoint;
    as_user_has_it.enabled = breakpoint.enabled || entry->suspended;
    update(*entry, as_user_has_it);
    if (entry->spec.is_on_code()) entry->condition.follow(breakpoint.condition);
    if (entry->most_addresses > most_before) {
        // The new place may be in a kernel that is about to run.
        withhold_condition(*entry, true);
        suspend(*entry, false);
    }
    const bool only_reworded = before.state == State::pending && entry->status.state == State::pending;
    if (entry->status != before && !only_reworded) listener_.on_breakpoint(entry->status, Change::changed);
}

void Breakpoints::on_deleted(mi::BreakpointNumber number) {
    const Entry* const deleted = entry_of(number);
    if (deleted == nullptr || channel_ == nullptr) return;
    listener_.on_breakpoint(deleted->status, Change::removed);
    for (auto& [group, entries] : groups_)
        std::erase_if(entries, [number](const auto& entry) { return entry->number == number; });
}

Breakpoints::Entries Breakpoints::take_hits(mi::BreakpointNumber number) {
    const Entry* const named = entry_of(number);
    Entries hit;
    for (const std::shared_ptr<Entry>& entry : all()) {
        const bool risen = std::exchange(entry->newly_hit, false);
        // The count of one that is told to ignore hits rises too, wherever it is.
        const bool with_it = risen && named != nullptr &&
                             std::ranges::find_first_of(entry->addresses, named->addresses) != entry->addresses.end();
        if (entry.get() == named || with_it) hit.push_back(entry);
    }
    return hit;
}

Breakpoints::Entries Breakpoints::all() const {
    Entries entries;
    for (const auto& [name, group] : groups_) entries.insert(entries.end(), group.begin(), group.end());
    return entries;
}

Breakpoints::Entry* Breakpoints::first_that(const std::function<bool(const Entry&)>& matches) const {
    for (const auto& [group, entries] : groups_) {
        for (const std::shared_ptr<Entry>& entry : entries) {
            if (matches(*entry)) return entry.get();
        }
    }
    return nullptr;
}

Breakpoints::Entry* Breakpoints::entry_of(mi::BreakpointNumber number) const {
    return first_that([number](const Entry& entry) { return entry.number == number; });
}

bool Breakpoints::any_quiet() const {
    return first_that([this](const Entry& entry) {
               return entry.number && (entry.spec.is_quiet() || entry.condition.withheld || may_stop_astray(entry));
           }) != nullptr;
}

bool Breakpoints::is_searched(const Entry& entry) const {
    if (!searches_ || channel_ == nullptr || entry.is_temporary || !entry.number || entry_of(*entry.number) != &entry)
        return false;
    return entry.spec.is_on_code() &&
           (entry.condition.text.empty() ? entry.spec.is_quiet() : entry.condition.can_be_withheld());
}

void Breakpoints::withhold_condition(Entry& entry, bool withheld) {
    if (!entry.condition.stand_in.empty()) return;
    if (withheld && !(is_searched(entry) && entry.condition.can_be_withheld())) return;
    if (std::exchange(entry.condition.withheld, withheld) != withheld && entry.number && channel_ != nullptr)
        channel_->post(entry.condition.request(*entry.number));
}

void Breakpoints::stop_searching() {
    searches_ = false;
    for (const std::shared_ptr<Entry>& entry : all()) withhold_condition(*entry, false);
}

void Breakpoints::suspend(Entry& entry, bool suspended) {
    if (std::exchange(entry.suspended, suspended) == suspended || !entry.number || channel_ == nullptr) return;
    channel_->post(suspended ? commands::break_disable(*entry.number) : commands::break_enable(*entry.number),
                   Effect::control);
}

void Breakpoints::ignore_hits(const Entry& entry, std::size_t count) {
    if (entry.number && channel_ != nullptr)
        channel_->post({.command = commands::break_ignore(*entry.number, count),
                        .effect = Effect::control,
                        .captures_console = true});
}

}  // namespace gpudap::debugger
