#include "debugger/breakpoints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "link/error.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

namespace commands = mi::commands;
using link::Effect;
using State = BreakpointStatus::State;
using Location = mi::BreakpointLocation;

mi::Command insert_command(const BreakpointSpec& spec) {
    // Disabled until it has its condition, or a running program could stop at it in between.
    const bool enabled = spec.condition.empty();
    if (const auto* line = std::get_if<mi::SourceLine>(&spec.place)) {
        return commands::break_at_line(line->file, line->line, enabled);
    }
    return commands::break_at_function(std::get<FunctionName>(spec.place).name, enabled);
}

mi::Breakpoint only_breakpoint(const link::Reply& reply) {
    std::vector<mi::Breakpoint> made = mi::read_breakpoints(reply.require());
    if (made.empty()) throw Error(ErrorId::debugger_refused, "The debugger made no breakpoint, and gave no reason.");
    return std::move(made.front());
}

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

Survey survey(const mi::Breakpoint& breakpoint, std::optional<int> asked_line, const backend::GpuBackend* gpu,
              bool program_started) {
    // Once it has been hit, wherever it slid to is real.
    const std::optional<int> expected_line = breakpoint.hits > 0 ? std::nullopt : asked_line;
    Survey found;
    for (const Location& location : breakpoint.locations) {
        if (!location.address || location.state == Location::State::disabled) continue;
        if (breakpoint.enabled && location.state == Location::State::enabled)
            found.addresses.push_back(*location.address);
        if (gpu != nullptr && !gpu->is_settled(location, expected_line, program_started)) {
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

}  // namespace

Task<std::vector<BreakpointStatus>> Breakpoints::replace(std::string group, std::vector<BreakpointSpec> specs) {
    Entries dropped = std::exchange(groups_[group], {});
    Entries wanted;
    Entries added;
    for (BreakpointSpec& spec : specs) {
        const auto kept = std::ranges::find_if(dropped, [&spec](const auto& entry) { return entry->spec == spec; });
        if (kept != dropped.end()) {
            wanted.push_back(*kept);
            dropped.erase(kept);
            continue;
        }
        BreakpointStatus status{BreakpointId{++last_id_}, State::pending, why_detached_};
        if (!spec.refusal.empty()) set_state(status, State::failed, spec.refusal);
        if (const auto* line = std::get_if<mi::SourceLine>(&spec.place)) status.source = *line;
        wanted.push_back(std::make_shared<Entry>(Entry{std::move(spec), std::move(status)}));
        added.push_back(wanted.back());
    }
    groups_[group] = wanted;

    for (const std::shared_ptr<Entry>& entry : dropped) {
        const std::optional<mi::BreakpointNumber> number = entry->number;
        if (number && channel_ != nullptr) channel_->post(commands::break_delete(*number), Effect::control);
    }
    for (const std::shared_ptr<Entry>& entry : added) co_await insert(*entry);

    std::vector<BreakpointStatus> statuses;
    for (const std::shared_ptr<Entry>& entry : wanted) statuses.push_back(entry->status);
    co_return statuses;
}

Task<> Breakpoints::attach(link::Channel& channel, const backend::GpuBackend* gpu) {
    channel_ = &channel;
    gpu_ = gpu;
    Entries all;
    for (const auto& [group, entries] : groups_) all.insert(all.end(), entries.begin(), entries.end());
    for (const std::shared_ptr<Entry>& entry : all) {
        const BreakpointStatus before = entry->status;
        co_await insert(*entry);
        if (entry->status != before) on_change_(entry->status);
    }
}

void Breakpoints::detach(std::string reason) {
    channel_ = nullptr;
    why_detached_ = std::move(reason);
}

Task<> Breakpoints::insert(Entry& entry) {
    if (channel_ == nullptr || !entry.spec.refusal.empty()) co_return;
    try {
        const link::Reply reply = co_await channel_->send(insert_command(entry.spec), Effect::control);
        mi::Breakpoint breakpoint = only_breakpoint(reply);
        if (!entry.spec.condition.empty()) breakpoint = co_await set_condition(entry, breakpoint.number);
        entry.number = breakpoint.number;
        update(entry, breakpoint);
    } catch (const std::exception& error) {
        // One bad breakpoint does not fail the rest.
        set_state(entry.status, State::failed, error.what());
    }
}

// A condition given with the insert makes cuda-gdb drop, in silence, a breakpoint whose kernel has not loaded.
Task<mi::Breakpoint> Breakpoints::set_condition(Entry& entry, mi::BreakpointNumber number) {
    if (channel_ == nullptr) throw Error(ErrorId::debugger_gone, why_detached_);
    // The first only fetches the reason for a rejection. The second keeps the condition for code that loads later.
    std::vector<link::Request> requests;
    for (const bool force : {false, true}) {
        // Its warnings are kept back, as they may be about a place that the breakpoint is only passing through.
        requests.push_back({.command = commands::break_condition(number, entry.spec.condition, force),
                            .effect = Effect::control,
                            .captures_console = true});
    }
    link::Channel& channel = *channel_;
    const std::vector<link::Reply> replies = co_await channel.send(std::move(requests));
    entry.condition_error = replies[0].record.error_message();
    if (replies[1].failed()) channel.post(commands::break_delete(number), Effect::control);
    replies[1].require();

    channel.post(commands::break_enable(number), Effect::control);
    const link::Reply info = co_await channel.send(commands::break_info(number), Effect::control);
    co_return only_breakpoint(info);
}

void Breakpoints::update(Entry& entry, const mi::Breakpoint& breakpoint) const {
    const auto* const asked = std::get_if<mi::SourceLine>(&entry.spec.place);
    const std::optional<int> asked_line = asked != nullptr ? std::optional(asked->line) : std::nullopt;
    Survey found = survey(breakpoint, asked_line, gpu_, program_started_);
    entry.addresses = std::move(found.addresses);

    BreakpointStatus& status = entry.status;
    if (found.bound) {
        set_state(status, State::bound, {});
        // The user's own spelling of the path stays, since the editor knows the file by it.
        if (found.source) status.source = {asked != nullptr ? asked->file : found.source->file, found.source->line};
    } else if (found.condition_rejected) {
        set_state(status, State::failed,
                  fmt::format("The condition '{}' is not valid here, so this breakpoint cannot stop. {}",
                              entry.spec.condition,
                              entry.condition_error.empty() ? "Check its names and syntax." : entry.condition_error));
    } else if (status.state == State::pending) {
        // One that was bound stays so: its locations vanish for a moment whenever a module loads, and at exit.
        status.message = "No code for this is loaded yet.";
        if (gpu_ != nullptr) status.message += " A kernel loads when it is first launched.";
        if (found.slid_to) status.message += fmt::format(" If this is host code, it stops at line {}.", *found.slid_to);
    }
}

void Breakpoints::on_modified(const mi::Breakpoint& breakpoint) {
    Entry* const entry = entry_of(breakpoint.number);
    if (entry == nullptr) return;
    const BreakpointStatus before = entry->status;
    update(*entry, breakpoint);
    const bool only_reworded = before.state == State::pending && entry->status.state == State::pending;
    if (entry->status != before && !only_reworded) on_change_(entry->status);
}

void Breakpoints::on_deleted(mi::BreakpointNumber number) {
    Entry* const entry = entry_of(number);
    if (entry == nullptr) return;
    entry->number.reset();
    entry->addresses.clear();
    set_state(entry->status, State::failed, "It was deleted in the console. Remove it and set it again.");
    on_change_(entry->status);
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

const Breakpoints::Entry* Breakpoints::find_at(std::uint64_t address) const {
    return first_that([address](const Entry& entry) { return std::ranges::count(entry.addresses, address) > 0; });
}

bool Breakpoints::any_in_force() const {
    return first_that([](const Entry& entry) { return !entry.addresses.empty(); }) != nullptr;
}

}  // namespace gpudap::debugger
