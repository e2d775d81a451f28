// The list of vendors, and the questions that are put to all of them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/backend.hpp"
#include "backend/vendor.hpp"

namespace gpudap::backend {

/// Lists the GPU vendors, the preferred one first. Nothing else does.
std::span<const Vendor* const> vendors();

/// Asks a running debugger which commands it has, since neither its name nor its banner can be trusted.
Task<Backend> identify(link::Channel& channel);
/// Gives plain gdb's answers, for use while no debugger runs.
const Backend& host_backend();

/// Gives the arguments with which any of the debuggers attaches to a process as it starts. `program` may be empty.
std::vector<std::string> attach_arguments(int process, const std::string& program);
/// Names the servers that a debugger can connect to, for a message.
std::string server_names();

/// The host's code uses these types too, so the answer does not depend on the debugger.
std::optional<Float16> float16_format_of(std::string_view type);

}  // namespace gpudap::backend
