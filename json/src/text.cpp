#include "json/text.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace gpudap::json {
namespace {

bool is_deeper_than(const Json& value, int depth) {
    if (!value.is_structured()) return false;
    return std::ranges::any_of(value,
                               [depth](const Json& part) { return depth == 0 || is_deeper_than(part, depth - 1); });
}

}  // namespace

Json parse_json(std::string_view body, const std::string& name, bool allows_comments) {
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

std::string serialize(const Json& message) {
    return message.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace gpudap::json
