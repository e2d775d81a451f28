#include "cli/replay/answers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "json/text.hpp"

namespace gpudap::cli {
namespace {

using json::Json;

std::string brief(const Json& value) {
    constexpr std::size_t longest_shown = 200;
    const std::string text = json::serialize(value);
    return text.size() <= longest_shown ? text : text.substr(0, longest_shown) + "...";
}

std::string name_of(const Json& message) {
    if (message.contains("event")) return "the event " + brief(message["event"]);
    return fmt::format("the response to {} (request {})", brief(message.value("command", Json())),
                       brief(message.value("request_seq", Json())));
}

void compare(const std::vector<Json>& recorded, const std::vector<Json>& now, std::vector<std::string>& differences) {
    for (std::size_t index = 0; index < std::max(recorded.size(), now.size()); ++index) {
        if (index >= now.size()) {
            differences.push_back(name_of(recorded[index]) + " was recorded, and did not come");
        } else if (index >= recorded.size()) {
            differences.push_back(name_of(now[index]) + " came, and was not recorded");
        } else if (recorded[index] != now[index]) {
            differences.push_back(describe_change(name_of(recorded[index]), recorded[index], now[index]));
        }
    }
}

}  // namespace

std::string describe_change(const std::string& name, const Json& recorded, const Json& now) {
    const Json::json_pointer place(Json::diff(recorded, now).at(0).at("path").get<std::string>());
    const auto value_in = [&place](const Json& message) {
        return message.contains(place) ? brief(message[place]) : "nothing";
    };
    return fmt::format("{} has {} at {}; recorded: {}", name, value_in(now), place.to_string(), value_in(recorded));
}

Answers::Answers(std::vector<Json> messages) {
    std::multimap<int, Json> by_request;
    for (Json& message : messages) {
        message.erase("seq");
        const json::Field fields(&message, "");
        if (fields["type"].string() == "response") {
            by_request.emplace(fields["request_seq"].integer(), message);
        } else if (fields["event"].string() == "output") {
            output[fields["body"]["category"].string()] += fields["body"]["output"].string();
        } else if (!fields["event"].string().starts_with("progress")) {
            events.push_back(std::move(message));
        }
    }
    for (auto& [seq, response] : by_request) responses.push_back(std::move(response));
}

std::vector<std::string> differences_between(Answers recorded, Answers now) {
    std::vector<std::string> differences;
    compare(recorded.responses, now.responses, differences);
    compare(recorded.events, now.events, differences);
    for (const char* category : {"stdout", "stderr", "console"}) {
        const std::string& before = recorded.output[category];
        const std::string& after = now.output[category];
        if (before == after) continue;
        const auto same = static_cast<std::size_t>(std::ranges::mismatch(before, after).in1 - before.begin());
        differences.push_back(fmt::format("the {} output has {} from byte {}; recorded: {}", category,
                                          brief(after.substr(same)), same, brief(before.substr(same))));
    }
    return differences;
}

}  // namespace gpudap::cli
