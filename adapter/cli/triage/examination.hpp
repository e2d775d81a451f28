#pragma once

#include <chrono>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "json/field.hpp"

namespace gpudap::cli {

struct Examination {
    std::string subject;
    /// A launch configuration.
    json::Json keys;
    std::optional<std::chrono::milliseconds> timeout;
};

/// Drives the adapter as an editor would, up to the first fault, the timeout or the end. `on_report` is called once,
/// while the program is still there, and then a program that was started is ended and any other let go.
void examine(const Examination& examination, const std::function<void(json::Json)>& on_report);

}  // namespace gpudap::cli
