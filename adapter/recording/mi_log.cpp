#include "recording/mi_log.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "mi/text.hpp"

namespace gpudap::recording {
namespace {

using LogLines = std::vector<LogLine>;

bool skip_prefix(std::string_view& text, std::string_view prefix) {
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
}

std::string_view take_digits(std::string_view& text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    return digits;
}

/// Reads a time such as "12.5", with `point` between the whole seconds and the rest.
std::optional<double> take_seconds(std::string_view& text, std::string_view point) {
    const std::string_view whole = take_digits(text);
    if (whole.empty() || !skip_prefix(text, point)) return std::nullopt;
    const std::string number = std::string(whole) + "." + std::string(take_digits(text));
    double seconds = 0;
    std::from_chars(number.data(), number.data() + number.size(), seconds);
    return seconds;
}

bool looks_like_command(std::string_view text) {
    take_digits(text);
    return text.size() > 1 && text[0] == '-' && text[1] >= 'a' && text[1] <= 'z';
}

/// A line looks like: 0.1598 < 1^done
void read_transcript_line(std::string_view line, LogLines& lines) {
    const std::optional<double> seconds = take_seconds(line, ".");
    const bool is_command = skip_prefix(line, " > ");
    if (seconds && (is_command || skip_prefix(line, " < "))) lines.push_back({is_command, std::string(line), seconds});
}

/// A line looks like: 1: (120) <-1004-stack-list-frames
void read_cppdbg_line(std::string_view line, LogLines& lines) {
    if (take_digits(line).empty() || !skip_prefix(line, ": (")) return;
    const std::optional<unsigned> milliseconds = mi::to_number<unsigned>(take_digits(line));
    const bool is_command = skip_prefix(line, ") <-");
    if (milliseconds && (is_command || skip_prefix(line, ") ->")))
        lines.push_back({is_command, std::string(line), *milliseconds / 1000.0});
}

/// A line looks like: [10:42:14.046 UTC] GDB result: 6 done,...
void read_nsight_line(std::string_view line, LogLines& lines) {
    std::optional<double> seconds;
    if (skip_prefix(line, "[")) {
        double minutes = 0;
        for (int part = 0; part < 2; ++part) {
            minutes = (minutes * 60) + mi::to_number<int>(take_digits(line)).value_or(0);
            skip_prefix(line, ":");
        }
        seconds = (minutes * 60) + take_seconds(line, ".").value_or(0);
        line.remove_prefix(std::min(line.find("] "), line.size()));
        skip_prefix(line, "] ");
    }
    if (skip_prefix(line, "GDB -cont-: ") && !lines.empty()) {
        constexpr std::size_t longest_token = 20;
        std::string_view earlier = std::string_view(lines.back().text).substr(0, longest_token);
        const std::string token(take_digits(earlier));
        if (!token.empty()) skip_prefix(line, token + " ");
        lines.back().text += line;
        return;
    }
    constexpr std::array<std::pair<std::string_view, std::string_view>, 4> sigils{
        {{"GDB command: ", ""}, {"GDB result: ", "^"}, {"GDB exec async: ", "*"}, {"GDB notify async: ", "="}}};
    for (const auto& [label, sigil] : sigils) {
        if (!skip_prefix(line, label)) continue;
        std::string text(take_digits(line));
        skip_prefix(line, " ");
        lines.push_back({sigil.empty(), text.append(sigil).append(line), seconds});
        return;
    }
}

/// A line looks like: <48-exec-next
void read_qt_creator_line(std::string_view line, LogLines& lines) {
    if (line.starts_with('<') || line.starts_with('>')) lines.push_back({line[0] == '<', std::string(line.substr(1))});
}

/// A line looks like: 196,132 2-gdb-version
void read_eclipse_line(std::string_view line, LogLines& lines) {
    if (!lines.empty() && lines.back().text.ends_with('\\')) {
        lines.back().text.pop_back();
        lines.back().text += line;
        return;
    }
    const std::optional<double> seconds = take_seconds(line, ",");
    if (!seconds || !skip_prefix(line, " ")) return;
    // Later versions name the channel.
    skip_prefix(line, "[MI]");
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    lines.push_back({looks_like_command(line), std::string(line), seconds});
}

void read_bare_line(std::string_view line, LogLines& lines) {
    lines.push_back({looks_like_command(line), std::string(line)});
}

constexpr std::array<LogFormat, 6> log_formats{{
    {"a timed transcript", read_transcript_line},
    {"a cppdbg log", read_cppdbg_line},
    {"a log of Nsight or cdt-gdb-adapter", read_nsight_line},
    {"a Qt Creator log", read_qt_creator_line},
    {"an Eclipse trace", read_eclipse_line},
    {"a bare capture", read_bare_line},
}};

/// Prose may begin with any of MI's sigils, so only what it could not hold counts.
bool is_surely_mi(const LogLine& line) {
    std::string_view text = line.text;
    take_digits(text);
    return std::ranges::any_of(
        std::array{"^done", "^running", "^error,", "^connected", "*stopped,", "*running,", "=thread-"},
        [text](const char* start) { return text.starts_with(start); });
}

}  // namespace

const LogFormat* recognise_log(TextLines text) {
    constexpr std::size_t enough_records = 1000;
    std::array<std::size_t, log_formats.size()> records{};
    LogLines lines;
    while (const std::optional<std::string_view> line = text.next()) {
        for (std::size_t index = 0; index < log_formats.size(); ++index) {
            lines.clear();
            log_formats.at(index).read_line(*line, lines);
            records.at(index) += std::ranges::count_if(lines, is_surely_mi);
        }
        if (std::ranges::max(records) >= enough_records) break;
    }
    const auto* const most = std::ranges::max_element(records);
    return *most > 0 ? &log_formats.at(most - records.begin()) : nullptr;
}

void read_log(TextLines text, const LogFormat& format, const std::function<void(const LogLine&, bool)>& on_line) {
    LogLines lines;
    while (const std::optional<std::string_view> line = text.next()) {
        if (!mi::trim(*line).empty()) format.read_line(*line, lines);
        if (lines.size() < 2) continue;
        on_line(lines.front(), false);
        lines.erase(lines.begin());
    }
    if (!lines.empty()) on_line(lines.front(), true);
}

}  // namespace gpudap::recording
