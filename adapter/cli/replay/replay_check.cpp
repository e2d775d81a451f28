#include "cli/replay/replay_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "cli/replay/local_client.hpp"
#include "cli/triage/examination.hpp"
#include "json/text.hpp"

namespace gpudap::cli {
namespace {

/// Hands the recorded answers to `read`, and gives what it makes of them.
template <typename Read>
auto read_answers(const Playback& playback, Read read) {
    try {
        std::vector<json::Json> messages;
        for (const recording::Entry& entry : playback.recording().entries) {
            if (entry.kind == recording::Entry::Kind::answer) messages.push_back(json::parse_json(entry.text));
        }
        return read(std::move(messages));
    } catch (const std::exception& error) {
        throw Error(ErrorId::bad_recording,
                    fmt::format("{} has a damaged 'answer' line: {}", playback.path(), error.what()));
    }
}

std::vector<std::string> differences_in_triage(Playback& playback) {
    // A triage that was killed has left no report.
    const std::vector<json::Json> reports = read_answers(playback, [](std::vector<json::Json> all) { return all; });
    Reexamination again = examine_again(playback);
    std::vector<std::string> differences = std::move(again.missing_commands);
    if (!reports.empty() && reports.front() != again.report)
        differences.push_back(describe_change("the report", reports.front(), again.report));
    return differences;
}

}  // namespace

Rerun send_requests_again(Playback& playback) {
    const std::vector<recording::Entry>& entries = playback.recording().entries;
    LocalClient client(playback.connector());
    for (std::size_t position = playback.find(recording::Entry::Kind::request, 0); position < entries.size();) {
        const std::string& request = entries[position].text;
        position = playback.find(recording::Entry::Kind::request, position + 1);
        playback.advance(position, [&] { client.send(request); }, [&] { client.run_until_idle(); });
    }
    return {Answers(client.take_messages()), playback.missing_commands()};
}

std::vector<std::string> find_differences(const std::string& file) {
    Playback playback(file);
    if (is_of_triage(playback.recording())) return differences_in_triage(playback);
    Answers recorded = read_answers(playback, [](std::vector<json::Json> all) { return Answers(std::move(all)); });
    Rerun rerun = send_requests_again(playback);
    std::vector<std::string> differences = std::move(rerun.missing_commands);
    std::ranges::move(differences_between(std::move(recorded), std::move(rerun.answers)),
                      std::back_inserter(differences));
    return differences;
}

}  // namespace gpudap::cli
