#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/debugger.hpp"
#include "gpu/threads/index_set.hpp"

namespace gpudap::gpu {

/// Which threads of a warp are to blame for its fault.
struct Culprits {
    enum class Confidence : std::uint8_t { unknown, guess, certain };

    Confidence confidence = Confidence::unknown;
    /// Flat in the block. Empty if it is unknown.
    IndexSet threads;
    /// The one among them to look at first.
    std::optional<std::uint64_t> likeliest;
    /// Clauses, each on something that was seen.
    std::vector<std::string> evidence;
};

std::string_view to_string(Culprits::Confidence confidence);

/// Why the GPU has stopped, or does not get on.
struct Diagnosis {
    enum class Kind : std::uint8_t { nothing, fault, barrier, api_error };

    Kind kind = Kind::nothing;
    /// Whole sentences, one to a line.
    std::string text;

    // The rest is for a fault. An API error has only `name`, `source`, `function` and `frame`.
    // A barrier has `kernel`, and the `thread` and `source` of the first that has not arrived.
    std::string name;
    backend::Kernel kernel;
    /// The likeliest culprit, or else any thread of the warp.
    backend::GpuThread thread;
    Culprits culprits;
    /// The threads of the block that were in step with it.
    IndexSet active;
    /// The line at fault, and the innermost function that has a line there.
    std::optional<mi::SourceLine> source;
    std::string function;
    /// The frame that should show that line. Missing if the warp has left that function since.
    std::optional<int> frame;
};

/// Explains the fault or API error that the program is stopped at, or else who keeps whom waiting at a barrier.
/// `stopped` is the thread of the stop. Throws Error.
Task<Diagnosis> diagnose(debugger::Debugger& debugger, debugger::AnyThread stopped);

}  // namespace gpudap::gpu
