// Converts between JSON and its text, within limits that keep hostile input harmless.
#pragma once

#include <string>
#include <string_view>

#include "json/field.hpp"

namespace gpudap::json {

/// JSON nested deeper than this is refused, since copying or printing it would overflow the stack.
inline constexpr int max_json_nesting = 100;
/// A value of two bytes can take fifty times that in memory.
inline constexpr int max_json_values = 500'000;

/// Throws InvalidField, which calls the text `name`.
Json parse_json(std::string_view body, const std::string& name = "The message");
/// Also takes comments and trailing commas, as an editor's own settings files do.
Json parse_settings(std::string_view body, const std::string& name);

/// One line of JSON. Bytes that are not UTF-8, as programs and paths may hold, become U+FFFD.
std::string serialize(const Json& message);

}  // namespace gpudap::json
