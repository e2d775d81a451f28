#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "debugger/code/code_paths.hpp"

namespace gpudap::gpu {

/// A thread can leave such a loop only if something else changes memory, or not at all.
struct WaitingLoop {
    enum class Kind : std::uint8_t { polls, tests_phase, endless };

    Kind kind = Kind::endless;
    /// This instruction reads the memory, or calls a function that does. In an endless loop it is the first.
    std::size_t reader = 0;
    /// The address is an expression on registers that the loop does not write. It is empty if there is no such one.
    backend::Access access;
};

/// This is what an instruction does to memory. For a call, that covers all of the function.
struct MemoryUse {
    /// This is set unless the instruction is known to leave memory as it is.
    bool makes_progress = false;
    /// Running it again changes nothing. The address is on the registers as they are at the instruction.
    std::optional<WaitingLoop> poll;
};
using MemoryUses = std::map<std::size_t, MemoryUse>;

/// A call is taken to make progress.
MemoryUse memory_use_of(const backend::Instructions& instruction_set, const debugger::CodePaths& code,
                        std::size_t index);

/// This tells from the code alone whether a loop waits. One whose end depends on a count, a clock or its own writes is
/// at work. `calls` says what the loop's calls do, as far as that is known.
std::optional<WaitingLoop> as_waiting_loop(const backend::Instructions& instruction_set,
                                           const debugger::CodePaths& code, const debugger::CodePaths::Indices& loop,
                                           const MemoryUses& calls);

}  // namespace gpudap::gpu
