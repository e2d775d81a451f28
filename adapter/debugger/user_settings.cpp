#include "debugger/user_settings.hpp"

#include <fmt/format.h>

#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "mi/commands.hpp"
#include "mi/text.hpp"

namespace gpudap::debugger {

Task<> UserSettings::learn() {
    while (!are_known_) {
        const std::uint64_t times_at_send = times_forgotten_;
        std::vector<link::Request> requests;
        for (const char* const name : {"output-radix", "input-radix", "may-call-functions", "print frame-arguments"})
            requests.push_back({mi::Command("gdb-show").verbatim(name), link::Effect::unrecorded});
        const std::vector<link::Reply> replies = co_await channel_.send(std::move(requests));
        const std::array values{&output_radix_, &input_radix_, &may_call_functions_, &frame_arguments_};
        for (std::size_t index = 0; index < values.size(); ++index) {
            std::string value = replies[index].record.results["value"].text();
            if (!value.empty()) *values.at(index) = std::move(value);
        }
        are_known_ = times_forgotten_ == times_at_send;
    }
}

void UserSettings::forget() {
    are_known_ = false;
    ++times_forgotten_;
}

UserSettings::Changes UserSettings::changes_for(const Context& context) const {
    Changes changes;
    const auto change = [this, &changes](std::string_view name, std::string_view wanted, std::string_view users) {
        if (wanted == users) return;
        // A radix is itself read in the input radix, unless it has a prefix.
        const auto request = [this, name](std::string_view value) {
            const std::optional<unsigned> radix = input_radix_ == "10" ? std::nullopt : mi::to_number<unsigned>(value);
            const std::string text = radix ? fmt::format("{} {:#x}", name, *radix) : fmt::format("{} {}", name, value);
            return link::Request{
                .command = mi::commands::set(text), .effect = link::Effect::unrecorded, .captures_console = true};
        };
        changes.before.push_back(request(wanted));
        changes.after.push_back(request(users));
    };
    if (context.hex || context.reader == Reader::adapter)
        change("output-radix", context.hex ? "16" : "10", output_radix_);
    if (context.reader != Reader::console) change("input-radix", "10", input_radix_);
    if (context.forbids_calls) change("may-call-functions", "off", may_call_functions_);
    if (context.omits_arguments) change("print frame-arguments", "none", frame_arguments_);
    return changes;
}

}  // namespace gpudap::debugger
