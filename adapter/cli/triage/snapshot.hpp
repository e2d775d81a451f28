#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>

#include "json/field.hpp"

namespace gpudap::cli {

/// Sends a DAP request, and gives its response's body. Throws Error.
using Asker = std::function<json::Json(const std::string& command, json::Json arguments)>;

/// Adds to the report the diagnosis of this stop, its stacks with their locals, and where the GPU's threads are.
/// What cannot be read becomes a note.
void take_snapshot(const Asker& ask, const json::Json& stop, json::Json& report);

}  // namespace gpudap::cli
