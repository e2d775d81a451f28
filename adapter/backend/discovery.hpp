// Chooses a debugger, and finds it on this machine.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backend/file_kind.hpp"

namespace gpudap::backend {

enum class DebuggerChoice : std::uint8_t { automatic, cuda_gdb, rocgdb, gdb };

struct SearchPlaces {
    /// Gives an environment variable's value, or an empty string.
    std::function<std::string(const std::string&)> variable;
    /// What the usual install folders lie under.
    std::string root = "/";
};

struct FoundDebugger {
    std::string path;
    /// Why this one, as in "the program has CUDA code".
    std::string reason;
};

/// The executable of that name on PATH.
std::optional<std::string> find_on_path(const std::string& name, const SearchPlaces& places);

/// A program of the CUDA Toolkit, on PATH or wherever that is usually installed.
std::optional<std::string> find_cuda_tool(const std::string& tool, const SearchPlaces& places);
std::optional<std::string> find_rocgdb(const SearchPlaces& places);
/// The one beside the debugger comes first, if that is given. Throws Error.
std::string require_sanitizer(const std::string& debugger_path, const SearchPlaces& places);

/// What to look for on a machine that we cannot see, best first. Throws Error.
std::vector<std::string> debugger_names(DebuggerChoice choice);

/// Throws Error, saying where it looked and what to do.
FoundDebugger find_debugger(DebuggerChoice choice, FileKind target, const SearchPlaces& places);

}  // namespace gpudap::backend
