#pragma once

#include <nlohmann/json.hpp>

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "json/field.hpp"
#include "session/launch/connection.hpp"

namespace gpudap::cli {

struct Examination {
    std::string subject;
    /// These are the keys of a launch configuration.
    json::Json keys;
    std::optional<std::chrono::milliseconds> timeout;
    session::Connector connector = session::user_connector();
};

/// Runs a session up to the first fault, the timeout or the end. `on_report` is called once, while the program is still
/// there. Afterwards a program that was started is ended, and any other is let go.
void examine(const Examination& examination, const std::function<void(json::Json)>& on_report);

}  // namespace gpudap::cli
