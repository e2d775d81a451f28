#include "debugger/console/frame_listing.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "mi/text.hpp"

namespace gpudap::debugger {
namespace {

struct ListedValue {
    std::string name;
    std::size_t begin = 0;
    std::size_t end = 0;
};

std::size_t end_of_name(std::string_view line, std::size_t at) {
    while (at < line.size() && (std::isalnum(static_cast<unsigned char>(line[at])) != 0 || line[at] == '_')) ++at;
    return at;
}

bool starts_argument(std::string_view line, std::size_t at) {
    const std::size_t end = end_of_name(line, at);
    return end > at && line.substr(end).starts_with('=');
}

/// An argument's value may hold commas and brackets, in a string, a struct or a function's name.
std::size_t end_of_argument(std::string_view line, std::size_t at) {
    int depth = 0;
    for (; at < line.size(); ++at) {
        const char letter = line[at];
        if (depth == 0 && (letter == ')' || (line.substr(at).starts_with(", ") && starts_argument(line, at + 2))))
            break;
        depth += static_cast<int>(letter == '(' || letter == '{') - static_cast<int>(letter == ')' || letter == '}');
        if (letter != '"' && letter != '\'') continue;
        for (++at; at < line.size() && line[at] != letter;) at += line[at] == '\\' ? 2 : 1;
    }
    return std::min(at, line.size());
}

/// This reads a frame's line, such as "#1  0x10 in f (a=1, b=2) at a.cu:3".
std::vector<ListedValue> arguments_in(std::string_view line) {
    std::size_t at = line.find(" (");
    while (at != std::string_view::npos && !starts_argument(line, at + 2)) at = line.find(" (", at + 1);
    std::vector<ListedValue> arguments;
    while (at < line.size() && line[at] != ')') {
        const std::size_t equals = end_of_name(line, at + 2);
        arguments.push_back({std::string(line.substr(at + 2, equals - at - 2)), equals + 1});
        at = arguments.back().end = end_of_argument(line, equals + 1);
    }
    return arguments;
}

/// This reads a line such as "a = 1". Only `bt full` indents it, by eight; a struct's members have other indents.
std::vector<ListedValue> local_in(std::string_view line, bool is_in_backtrace) {
    const std::size_t begin = is_in_backtrace ? 8 : 0;
    const std::size_t end = end_of_name(line, begin);
    if (line.find_first_not_of(' ') != begin || !line.substr(end).starts_with(" = ")) return {};
    return {{std::string(line.substr(begin, end - begin)), end + 3, line.size()}};
}

}  // namespace

Task<std::string> correct_frame_listing(Values& values, Context context, std::string text) {
    Values::Corrections corrections;
    bool has_corrections = false;
    std::map<std::string, int> times_seen;
    bool is_in_backtrace = false;
    std::string corrected;
    for (std::size_t start = 0; start < text.size();) {
        std::string line = text.substr(start, text.find('\n', start) - start);
        start += line.size() + 1;
        const std::optional<int> level =
            line.starts_with('#') ? mi::to_number<int>(line.substr(1, line.find(' ') - 1)) : std::nullopt;
        if (level) {
            context.frame = *level;
            is_in_backtrace = true;
            has_corrections = false;
            times_seen.clear();
        }
        std::vector<ListedValue> listed = level ? arguments_in(line) : local_in(line, is_in_backtrace);
        if (!listed.empty() && !std::exchange(has_corrections, true))
            corrections = co_await values.corrections(context);
        std::ranges::reverse(listed);
        for (const ListedValue& value : listed) {
            const auto found = corrections.find({value.name, level ? 0 : times_seen[value.name]++});
            const bool is_elided = line.compare(value.begin, value.end - value.begin, "...") == 0;
            if (found != corrections.end() && !is_elided && !line.ends_with('{'))
                line.replace(value.begin, value.end - value.begin, found->second);
        }
        corrected += line + (start <= text.size() ? "\n" : "");
    }
    co_return corrected;
}

}  // namespace gpudap::debugger
