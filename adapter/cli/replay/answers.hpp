#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "json/field.hpp"

namespace gpudap::cli {

/// Holds what the adapter told a client, without what timing decides: sequence numbers, progress, how responses, events
/// and output interleave, and where output was cut into pieces.
struct Answers {
    /// These are in the order of their requests.
    std::vector<json::Json> responses;
    std::vector<json::Json> events;
    /// This holds the whole text of each category.
    std::map<std::string, std::string> output;

    explicit Answers(std::vector<json::Json> messages);
};

/// Gives a phrase for the first place in which two values differ, as they must. It calls them `name`.
std::string describe_change(const std::string& name, const json::Json& recorded, const json::Json& now);

/// Gives a phrase for each place in which the two differ.
std::vector<std::string> differences_between(Answers recorded, Answers now);

}  // namespace gpudap::cli
