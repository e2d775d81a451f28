#include "json/text.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>
#include <optional>

namespace gpudap::json {
namespace {

bool is_deeper_than(const Json& value, int depth) {
    if (!value.is_structured()) return false;
    return std::ranges::any_of(value,
                               [depth](const Json& part) { return depth == 0 || is_deeper_than(part, depth - 1); });
}

/// Gives the length of the string or comment that the text starts with, or else 1.
std::size_t length_of_piece(std::string_view text) {
    if (text.starts_with("//")) return std::min(text.find_first_of("\r\n"), text.size());
    if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
    if (!text.starts_with('"')) return 1;
    std::size_t end = 1;
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    return end + 1;
}

/// The library takes no trailing comma. A space in its place keeps the lines and columns of its errors right.
std::string without_trailing_commas(std::string text) {
    std::optional<std::size_t> comma;
    char previous = '[';
    for (std::size_t at = 0; at < text.size(); at += length_of_piece(std::string_view(text).substr(at))) {
        const char c = text[at];
        if (c == '/' || std::isspace(static_cast<unsigned char>(c)) != 0) continue;
        if (comma && (c == ']' || c == '}')) text[*comma] = ' ';
        comma = c == ',' && previous != '[' && previous != '{' ? std::optional(at) : std::nullopt;
        previous = c;
    }
    return text;
}

Json parse_within_limits(std::string_view body, const std::string& name, bool allows_comments) {
    // The library's own way to stop early, a callback, takes quadratic time on a list of objects.
    if (std::ranges::count_if(body, [](char c) { return c == ',' || c == '[' || c == '{'; }) > max_json_values)
        throw InvalidField(name + " has more than " + std::to_string(max_json_values) + " commas and brackets.");
    try {
        Json parsed = Json::parse(body, nullptr, true, allows_comments);
        if (!is_deeper_than(parsed, max_json_nesting)) return parsed;
        throw InvalidField(name + " is nested more than " + std::to_string(max_json_nesting) + " deep.");
    } catch (const Json::exception& error) {
        throw InvalidField(name + " is not JSON: " + error.what());
    }
}

}  // namespace

Json parse_json(std::string_view body, const std::string& name) {
    return parse_within_limits(body, name, false);
}

Json parse_settings(std::string_view body, const std::string& name) {
    return parse_within_limits(without_trailing_commas(std::string(body)), name, true);
}

std::string serialize(const Json& message) {
    return message.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace gpudap::json
