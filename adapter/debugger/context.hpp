#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "backend/gpu_types.hpp"
#include "mi/ids.hpp"

namespace gpudap::debugger {

using backend::GpuThread;

/// Before the program starts and after it ends, there is no thread to ask.
struct NoThread {
    bool operator==(const NoThread&) const = default;
};

using AnyThread = std::variant<NoThread, mi::ThreadId, GpuThread>;

/// This says whom an answer is for, and so which of the user's radixes apply.
enum class Reader : std::uint8_t {
    /// The adapter writes and reads decimal.
    adapter,
    /// A value is shown in the user's output radix. The adapter builds on its expression, so that is in decimal.
    variables,
    console,
};

/// Every read names the context that it is about, so none depends on what was looked at before.
struct Context {
    AnyThread thread;
    /// The frame must be on the thread's stack at this halt: the debugger selects one that does not exist without a
    /// word.
    int frame = 0;
    /// Integers are read in hexadecimal.
    bool hex = false;
    /// No code of the program may run, not even an overloaded operator.
    bool forbids_calls = false;
    /// A select does not read the arguments of the frame that it reports, which saves a fifth of its time.
    bool omits_arguments = false;
    Reader reader = Reader::adapter;
    /// The program's other threads stay halted during a call.
    bool calls_run_alone = false;

    bool on_host() const { return std::holds_alternative<mi::ThreadId>(thread); }
    const GpuThread* gpu_thread() const { return std::get_if<GpuThread>(&thread); }
    bool same_frame(const Context& other) const { return thread == other.thread && frame == other.frame; }
    Context without_calls() const { return {thread, frame, hex, true, false, reader}; }
    Context in_decimal() const { return {thread, frame, false, forbids_calls}; }
    bool operator==(const Context&) const = default;
};

/// The text looks like "block (1,0,0) thread (5,0,0)".
std::string describe_position(const GpuThread& thread);

/// Recordings hold these spellings, so they may not change.
std::string to_string(const AnyThread& thread);
std::string to_string(const Context& context);
std::optional<AnyThread> parse_thread(std::string_view text);

}  // namespace gpudap::debugger
