#include "debugger/user_settings.hpp"

#include <fmt/format.h>

#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "mi/commands.hpp"
#include "mi/text.hpp"

namespace gpudap::debugger {
namespace {

link::Request request_to_show(std::string_view name) {
    return {mi::Command("gdb-show").verbatim(name), link::Effect::unrecorded};
}

// A radix is itself read in the input radix, unless it has a prefix.
link::Request request_to_set(std::string_view name, std::string_view value) {
    const std::optional<unsigned> radix = name == "input-radix" ? mi::to_number<unsigned>(value) : std::nullopt;
    const std::string text = radix ? fmt::format("{} {:#x}", name, *radix) : fmt::format("{} {}", name, value);
    return {.command = mi::commands::set(text), .effect = link::Effect::unrecorded, .captures_console = true};
}

void take_answer(const link::Reply& reply, std::string& setting) {
    std::string value = reply.record.results["value"].text();
    if (!value.empty()) setting = std::move(value);
}

}  // namespace

Task<> UserSettings::learn() {
    while (!are_known_) {
        const std::uint64_t times_at_send = times_forgotten_;
        std::vector<link::Request> requests;
        for (const char* const name :
             {"output-radix", "scheduler-locking", "may-call-functions", "print frame-arguments"})
            requests.push_back(request_to_show(name));
        const std::vector<link::Reply> replies = co_await channel_.send(std::move(requests));
        const std::array values{&output_radix_, &scheduler_locking_, &may_call_functions_, &frame_arguments_};
        for (std::size_t index = 0; index < values.size(); ++index) take_answer(replies[index], *values.at(index));
        are_known_ = times_forgotten_ == times_at_send;
    }
}

void UserSettings::forget() {
    are_known_ = false;
    ++times_forgotten_;
}

UserSettings::Changes UserSettings::changes_for(const Context& context) const {
    Changes changes;
    const auto change = [&changes](std::string_view name, std::string_view wanted, std::string_view standing) {
        if (wanted == standing) return;
        changes.before.push_back(request_to_set(name, wanted));
        changes.after.insert(changes.after.begin(), request_to_set(name, standing));
    };
    if (context.hex || context.reader == Reader::adapter)
        change("output-radix", context.hex ? "16" : "10", output_radix_);
    if (context.forbids_calls) change("may-call-functions", "off", may_call_functions_);
    if (context.omits_arguments) change("print frame-arguments", "none", frame_arguments_);
    if (context.calls_run_alone) change("scheduler-locking", "on", scheduler_locking_);
    if (context.reader != Reader::console) return changes;
    for (const Held& held : held_) change(held.name, held.users, held.ours);
    return changes;
}

void UserSettings::note_held(std::span<const link::Reply> replies) {
    for (std::size_t index = 0; index < held_.size(); ++index) take_answer(replies[index], held_.at(index).users);
}

std::vector<link::Request> UserSettings::requests_to_hold() const {
    std::vector<link::Request> requests;
    requests.reserve(2 * held_.size());
    for (const Held& held : held_) requests.push_back(request_to_show(held.name));
    for (const Held& held : held_) requests.push_back(request_to_set(held.name, held.ours));
    return requests;
}

}  // namespace gpudap::debugger
