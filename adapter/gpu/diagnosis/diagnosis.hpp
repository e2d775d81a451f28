#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/debugger.hpp"
#include "gpu/threads/index_set.hpp"

namespace gpudap::gpu {

/// These threads of a warp are to blame for its fault.
struct Culprits {
    enum class Confidence : std::uint8_t { unknown, guess, certain };

    Confidence confidence = Confidence::unknown;
    /// The indices are flat in the block. The set is empty if the confidence is unknown.
    IndexSet threads;
    /// The user should look at this one first.
    std::optional<std::uint64_t> likeliest;
    /// Each is a clause on something that was seen.
    std::vector<std::string> evidence;
};

std::string_view to_string(Culprits::Confidence confidence);

/// A diagnosis says why the GPU has stopped, or does not get on.
struct Diagnosis {
    enum class Kind : std::uint8_t { nothing, fault, barrier, api_error };

    Kind kind = Kind::nothing;
    /// This is whole sentences, one to a line.
    std::string text;
    /// This ends the sentence "If you continue, ". It is empty where there is nothing to warn of.
    std::string outcome_of_continuing;

    // A fault has all the rest. An API error has only `name`, `source`, `function` and `frame`.
    // A barrier has `kernel`, and the `thread` and `source` of the first thread that has not arrived.
    std::string name;
    backend::Kernel kernel;
    /// This is the likeliest culprit, or else any thread of the warp.
    backend::GpuThread thread;
    Culprits culprits;
    /// These threads of the block were in step with it.
    IndexSet active;
    /// These are the line at fault, and the innermost function that has a line there.
    std::optional<mi::SourceLine> source;
    std::string function;
    /// This frame should show that line. There is none if the warp has left that function since.
    std::optional<int> frame;

    std::string full_text() const;
};

/// This explains the fault or API error that the program is stopped at, or else who keeps whom waiting at a barrier.
/// `stopped` is the thread of the stop. If the debugger cannot be asked, this throws Error and never says "nothing".
Task<Diagnosis> diagnose(debugger::Debugger& debugger, debugger::AnyThread stopped);

}  // namespace gpudap::gpu
