#include "cli/replay/replay_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>

#include "cli/replay/local_client.hpp"
#include "recording/replay_link.hpp"

namespace gpudap::cli {
namespace {

using Kind = recording::Entry::Kind;
using json::Json;

/// Answers in a form that leaves out what timing decides: how responses, events and output interleave, and where
/// output was cut into pieces.
struct Answers {
    std::vector<Json> responses;
    std::vector<Json> events;
    std::map<std::string, std::string> output;

    explicit Answers(std::vector<Json> messages) {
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
};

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

std::string describe_change(const Json& recorded, const Json& now) {
    const Json::json_pointer place(Json::diff(recorded, now).at(0).at("path").get<std::string>());
    const auto value_in = [&place](const Json& message) {
        return message.contains(place) ? brief(message[place]) : "nothing";
    };
    return fmt::format("{} has {} at {}; recorded: {}", name_of(recorded), value_in(now), place.to_string(),
                       value_in(recorded));
}

void compare(const std::vector<Json>& recorded, const std::vector<Json>& now, std::vector<std::string>& differences) {
    for (std::size_t index = 0; index < std::max(recorded.size(), now.size()); ++index) {
        if (index >= now.size()) {
            differences.push_back(name_of(recorded[index]) + " was recorded, and did not come");
        } else if (index >= recorded.size()) {
            differences.push_back(name_of(now[index]) + " came, and was not recorded");
        } else if (recorded[index] != now[index]) {
            differences.push_back(describe_change(recorded[index], now[index]));
        }
    }
}

void compare(Answers recorded, Answers now, std::vector<std::string>& differences) {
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
}

Answers recorded_answers(const recording::Recording& recording, const std::string& file) {
    try {
        std::vector<Json> messages;
        for (const recording::Entry& entry : recording.entries) {
            if (entry.kind == Kind::answer) messages.push_back(json::parse_json(entry.text));
        }
        return Answers(std::move(messages));
    } catch (const std::exception& error) {
        throw Error(ErrorId::bad_recording, fmt::format("{} has a damaged 'answer' line: {}", file, error.what()));
    }
}

}  // namespace

std::vector<std::string> find_differences(const std::string& file) {
    const auto recording = std::make_shared<const recording::Recording>(recording::load_recording(file));
    const std::vector<recording::Entry>& entries = recording->entries;
    Answers recorded = recorded_answers(*recording, file);

    recording::ReplayLink* replay = nullptr;
    std::size_t next_position = 0;
    LocalClient client([&](EventLoop& loop, const session::LaunchConfig& given) {
        session::LaunchConfig config = given;
        auto link = std::make_unique<recording::ReplayLink>(loop, recording, recording::ReplayLink::Pace::as_recorded);
        replay = link.get();
        replay->hold_from(next_position);
        // Nothing that a recording names is written to.
        config.record.clear();
        config.warnings.clear();
        for (const recording::Entry& entry : entries) {
            if (entry.kind == Kind::warning) config.warnings.push_back(entry.text);
        }
        const recording::Entry* const debugger = recording->find(Kind::debugger);
        return session::Connection{.link = std::move(link),
                                   .config = std::move(config),
                                   .description = debugger != nullptr ? debugger->text : "",
                                   .recording = recording,
                                   .takes_snapshots = true,
                                   .reports_progress = false};
    });

    // Each request meets the program in the state that it met it in: what came unasked is let out only up to the next.
    const auto next_request = [&entries](auto from) {
        return std::ranges::find(from, entries.end(), Kind::request, &recording::Entry::kind);
    };
    for (auto request = next_request(entries.begin()); request != entries.end();) {
        const std::string& text = request->text;
        request = next_request(request + 1);
        next_position = static_cast<std::size_t>(request - entries.begin());
        if (replay != nullptr) replay->hold_from(next_position);
        client.send(text);
        client.run_until_idle();
        if (replay != nullptr) replay->release();
        client.run_until_idle();
    }

    std::vector<std::string> differences;
    if (replay != nullptr) {
        for (const std::string& command : replay->missing()) differences.push_back("not recorded: " + command);
    }
    compare(std::move(recorded), Answers(client.take_messages()), differences);
    return differences;
}

}  // namespace gpudap::cli
