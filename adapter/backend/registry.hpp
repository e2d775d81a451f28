// The registry lists the vendors, and puts questions to all of them.
#pragma once

#include <functional>
#include <map>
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
/// Names each vendor's debugger.
std::vector<std::string> gpu_debugger_names();
/// Names the servers that a debugger can connect to, for a message.
std::string server_names();

/// The host's code uses these types too, so the answer does not depend on the debugger.
std::optional<Float16> float16_format_of(std::string_view type);

/// Gives the vendor whose driver's library is named in the text, or null.
const Vendor* vendor_of_driver(std::string_view text);
/// Says whether the text names a program that a driver starts for its debugger.
bool is_drivers_own_program(std::string_view text);

using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;
/// Each launch then waits for its kernel, so at a fault the host still stands in the launch.
void make_launches_block(EnvironmentChanges& environment);
bool do_launches_block(const std::function<std::string(const std::string&)>& variable);
bool is_launch_function(std::string_view name);
/// This adds each vendor's `dump_variables`.
void ask_for_dumps(EnvironmentChanges& environment, const SearchPlaces& places, const std::string& file,
                   const std::string& pipe);
bool writes_dumps(std::string_view driver);
/// A framework's watchdog would take a stop for a hang, and end the job. This leaves alone what the user has set.
void calm_watchdogs(EnvironmentChanges& environment, const SearchPlaces& places);

/// Lists the tools that the launch key `sanitizer` takes.
std::vector<std::string> sanitizer_tools();
/// Names the programs that have those tools, for a message.
std::string sanitizer_names();
/// Throws Error unless the tool is one of `sanitizer_tools`.
const Sanitizer& sanitizer_for(const std::string& tool);

/// Gives the cache that may hold this source, or null unless the source was compiled at run time.
const KernelCache* kernel_cache_for(std::string_view source);
/// Without this, the source of such a kernel is gone before the kernel runs.
void keep_kernel_sources(EnvironmentChanges& environment);

}  // namespace gpudap::backend
