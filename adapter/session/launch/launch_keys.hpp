#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "json/field.hpp"

namespace gpudap::session {

/// Finds each launch key under any of the names that adapters give it.
class LaunchKeys {
public:
    /// Each layer is an object of keys, and overrides the layers after it. Its `linux` block overrides the rest of it.
    explicit LaunchKeys(std::vector<json::Field> layers) : layers_(std::move(layers)) {}

    /// `key` is our name for it. The field is missing if it is given nowhere.
    json::Field operator[](std::string_view key) const;
    /// Gives the key wherever it is given, from the one that wins to the one that yields.
    std::vector<json::Field> all(std::string_view key) const;

    /// Gives one sentence for each key that is given and has no effect.
    std::vector<std::string> warnings() const;

private:
    std::vector<json::Field> layers_;
};

/// Whether the field was given under this name.
bool is_spelled(const json::Field& field, std::string_view name);

}  // namespace gpudap::session
