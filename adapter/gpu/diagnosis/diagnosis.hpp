#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/debugger.hpp"
#include "gpu/diagnosis/hangs/wait.hpp"
#include "gpu/threads/index_set.hpp"
#include "gpu/views/thread_locations.hpp"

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

/// These threads wait alike at one line, or are at work there.
struct WaitGroup {
    WaitKind kind = WaitKind::at_work;
    backend::Kernel kernel;
    PlaceGroup threads;
    backend::GpuThread first;
    /// These sentences say what they wait for, and who could end that.
    std::string explanation;
};

/// An assert passes these to its handler. What cannot be found is empty.
struct FailedAssert {
    /// There are several if a dump lacks the memory that would tell which it is.
    std::vector<std::string> expressions;
    std::optional<mi::SourceLine> source;
};

/// A diagnosis says why the GPU has stopped, or does not get on.
struct Diagnosis {
    enum class Kind : std::uint8_t { nothing, fault, wait, api_error };

    Kind kind = Kind::nothing;
    /// This is whole sentences.
    std::string text;
    /// This ends the sentence "If you continue, ". It is empty where there is nothing to warn of.
    std::string outcome_of_continuing;

    /// A fault or an API error has a name.
    std::string name;
    backend::Kernel kernel;
    /// For a fault this is the likeliest culprit, or else any thread of the warp. For a wait it is the first thread of
    /// the likeliest cause.
    backend::GpuThread thread;
    /// These are the user's innermost line at fault, and its function.
    std::optional<mi::SourceLine> source;
    std::string function;
    /// The debugger's frame with this number should show that line. There is none if the warp has left that function.
    std::optional<int> frame;
    Placements placements;

    // Only a fault has these.
    Culprits culprits;
    /// These threads of the block were in step with it.
    IndexSet active;
    /// The warp that faulted is gone, so `thread` is only one that is left.
    bool has_warp_exited = false;
    /// Without one, `kernel` and `thread` mean nothing.
    bool has_thread = true;
    /// These lead to the instruction at fault, if its function has returned since. The innermost comes first.
    std::vector<mi::Frame> returned_frames;
    FailedAssert failed_assert;
    /// The host has launched the kernel from this line.
    std::optional<mi::SourceLine> launch;
    /// These threads of other warps have faulted too.
    std::vector<PlaceGroup> other_faults;

    // Only a wait has these.
    std::vector<WaitGroup> waits;
    /// No thread that could end the wait is at work. That is not known if their code cannot be read.
    std::optional<bool> is_stuck;
    /// This is the same at two halts only if the waiting threads have not got on in between.
    std::string fingerprint;

    std::string full_text() const;
};

/// This explains the fault or API error that the program is stopped at, or else who keeps whom waiting.
/// If the debugger cannot be asked, this throws Error and never says "nothing". With the fingerprint of an earlier
/// look, it sets the stop's movement.
Task<Diagnosis> diagnose(debugger::Debugger& debugger, debugger::Stop& stop,
                         std::optional<std::string> earlier_look = std::nullopt);

}  // namespace gpudap::gpu
