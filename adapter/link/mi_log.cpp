#include "link/mi_log.hpp"

#include <boost/locale/encoding_utf.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "link/files.hpp"
#include "mi/parser.hpp"
#include "mi/text.hpp"

namespace gpudap::link {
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

/// Reads such as "12.5", with `point` between the whole seconds and the rest.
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

/// 0.1598 < 1^done
void read_transcript_line(std::string_view line, LogLines& lines) {
    const std::optional<double> seconds = take_seconds(line, ".");
    const bool is_command = skip_prefix(line, " > ");
    if (seconds && (is_command || skip_prefix(line, " < "))) lines.push_back({is_command, std::string(line), seconds});
}

/// 1: (120) <-1004-stack-list-frames
void read_cppdbg_line(std::string_view line, LogLines& lines) {
    if (take_digits(line).empty() || !skip_prefix(line, ": (")) return;
    const std::optional<unsigned> milliseconds = mi::to_number<unsigned>(take_digits(line));
    const bool is_command = skip_prefix(line, ") <-");
    if (milliseconds && (is_command || skip_prefix(line, ") ->")))
        lines.push_back({is_command, std::string(line), *milliseconds / 1000.0});
}

/// [10:42:14.046 UTC] GDB result: 6 done,...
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
        std::string_view earlier = lines.back().text;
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

/// <48-exec-next
void read_qt_creator_line(std::string_view line, LogLines& lines) {
    if (line.starts_with('<') || line.starts_with('>')) lines.push_back({line[0] == '<', std::string(line.substr(1))});
}

/// 196,132 2-gdb-version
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

struct LogFormat {
    std::string_view name;
    void (*read_line)(std::string_view, LogLines&);
};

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

std::string decode_text(std::string_view bytes) {
    const bool is_big_endian = bytes.starts_with("\xFE\xFF") || (bytes.size() > 1 && bytes[0] == '\0');
    const bool is_little_endian = bytes.starts_with("\xFF\xFE") || (bytes.size() > 1 && bytes[1] == '\0');
    std::string text(bytes);
    if (is_big_endian || is_little_endian) {
        std::u16string units(bytes.size() / 2, u'\0');
        const std::size_t high = is_big_endian ? 0 : 1;
        for (std::size_t index = 0; index < units.size(); ++index) {
            const auto byte = [&](std::size_t part) { return static_cast<unsigned char>(bytes[(2 * index) + part]); };
            units[index] = static_cast<char16_t>((byte(high) << 8) | byte(1 - high));
        }
        text = boost::locale::conv::utf_to_utf<char>(units);
    }
    return std::string(as_utf8(text, "The text", ErrorId::bad_recording));
}

std::optional<MiLog> parse_mi_log(std::string_view text) {
    std::optional<MiLog> best;
    std::ptrdiff_t most_records = 0;
    for (const LogFormat& format : log_formats) {
        MiLog log{format.name};
        mi::LineSplitter splitter;
        splitter.feed(text);
        splitter.finish();
        while (const std::optional<std::string_view> line = splitter.next()) {
            if (!mi::trim(*line).empty()) format.read_line(*line, log.lines);
        }
        const std::ptrdiff_t records = std::ranges::count_if(log.lines, is_surely_mi);
        if (records <= most_records) continue;
        most_records = records;
        best = std::move(log);
    }
    return best;
}

}  // namespace gpudap::link
