#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "base/files.hpp"
#include "base/output_file.hpp"
#include "cli/replay/replay_check.hpp"
#include "cli/triage/examination.hpp"
#include "json/text.hpp"
#include "tape/tape.hpp"

namespace gpudap::tape {
namespace {

using Lines = std::vector<std::string>;

std::string with_extension(const std::string& path, const char* extension) {
    return std::filesystem::path(path).replace_extension(extension);
}

/// Fails with the first few of `faults`, unless there are none.
void require_none(const Lines& faults, const std::string& heading, const std::string& advice) {
    constexpr std::size_t most_shown = 10;
    if (faults.empty()) return;
    std::string message = heading + "\n";
    for (std::size_t index = 0; index < std::min(faults.size(), most_shown); ++index) message += faults[index] + "\n";
    throw std::runtime_error(message + advice);
}

/// Each line is quoted, so that its ending and any control characters show.
std::string describe_output(const std::string& category, std::string_view text) {
    std::string lines;
    while (!text.empty()) {
        const std::size_t size = std::min(text.find('\n'), text.size() - 1) + 1;
        lines += category + " " + json::serialize(text.substr(0, size)) + "\n";
        text.remove_prefix(size);
    }
    return lines;
}

/// Gives the message's name and then its body, followed by whatever else it holds, such as a failure.
std::string describe_message(json::Json message, const char* name_key) {
    std::string line = message.value("type", "") + " " + message.value(name_key, "");
    if (message.contains("body")) line += " " + json::serialize(message["body"]);
    if (message.value("success", false)) message.erase("success");
    for (const char* key : {"type", name_key, "body", "request_seq"}) message.erase(key);
    return line + (message.empty() ? "" : " " + json::serialize(message)) + "\n";
}

std::string answers_to(const std::string& tape_path) {
    cli::Playback playback(tape_path);
    if (cli::is_of_triage(playback.recording())) {
        const cli::Reexamination again = cli::examine_again(playback);
        require_complete(tape_path, again.missing_commands);
        return again.report.dump(2) + "\n" + describe_output("log", again.log);
    }
    std::string text;
    const cli::Rerun rerun = cli::send_requests_again(playback);
    require_complete(tape_path, rerun.missing_commands);
    for (const json::Json& response : rerun.answers.responses) text += describe_message(response, "command");
    for (const json::Json& event : rerun.answers.events) text += describe_message(event, "event");
    for (const auto& [category, output] : rerun.answers.output) text += describe_output(category, output);
    return text;
}

Lines lines_of(const std::string& text) {
    Lines lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    return lines;
}

/// Gives the lines that differ between what the two have in common at the start and at the end.
Lines changed_lines(Lines expected, Lines found) {
    while (!expected.empty() && !found.empty() && expected.back() == found.back()) {
        expected.pop_back();
        found.pop_back();
    }
    Lines changes;
    for (std::size_t index = 0; index < std::max(expected.size(), found.size()); ++index) {
        if (index < expected.size() && index < found.size() && expected[index] == found[index]) continue;
        if (index < expected.size()) changes.push_back("- " + expected[index]);
        if (index < found.size()) changes.push_back("+ " + found[index]);
    }
    return changes;
}

}  // namespace

void require_complete(const std::string& tape_path, const Lines& missing_commands) {
    require_none(missing_commands, "The adapter sends commands that " + tape_path + " lacks:",
                 "If that is meant, record the tape again on a GPU with './dev record'.");
}

void cut_tape(const std::string& run_path) {
    require_none(cli::find_differences(run_path), run_path + " does not play as it ran:", "No tape was made of it.");
    std::string tape = recording::format_header();
    const recording::Recording run = recording::load_recording(run_path);
    for (const recording::Entry& entry : run.entries) {
        if (entry.kind != recording::Entry::Kind::answer) tape += recording::format_entry(entry);
    }
    const std::string tape_path = with_extension(run_path, ".tape");
    write_file(tape_path, Replaceable::anything(), tape);
    write_expectation(tape_path);
}

void write_expectation(const std::string& tape_path) {
    write_file(with_extension(tape_path, ".expected"), Replaceable::anything(), answers_to(tape_path));
}

void check_expectation(const std::string& tape_path) {
    const std::string path = with_extension(tape_path, ".expected");
    require_none(changed_lines(lines_of(read_file(path).value_or("")), lines_of(answers_to(tape_path))),
                 "The adapter's answers differ from " + path + ":", "If that is meant, run './dev expect'.");
}

}  // namespace gpudap::tape
