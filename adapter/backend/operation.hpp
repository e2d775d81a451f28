#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpudap::backend {

/// An operation is what one instruction does, in terms that hold for any GPU. Registers are named as in the debugger's
/// expressions, such as "$R4".
struct Operation {
    enum class Kind : std::uint8_t {
        /// Nothing is known of the instruction, so it may do anything.
        unknown,
        /// The outputs depend only on the inputs.
        computes,
        /// Each output gets the input at its own index.
        copies,
        /// The outputs depend on the inputs of the warp's other lanes too.
        exchanges,
        loads,
        stores,
        /// This is an atomic. If a repeat would change memory again, its argument is what it adds.
        updates,
        reads_clock,
        sleeps,
        jumps,
        /// The argument of a call through a register is that register.
        calls,
        /// The thread exits or returns.
        leaves,
        traps,
        /// The arguments are the barrier's number, and how many threads it expects or 0 for the whole block.
        block_barrier,
        cluster_barrier,
        /// This asks whether a barrier in memory has completed its phase.
        tests_phase,
        /// The argument is the mask of lanes that must come.
        warp_barrier,
        /// The lanes of a branch wait here for those that took the other way.
        reconverges,
    };

    Kind kind = Kind::unknown;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    /// Only the threads in which this expression holds run the instruction. It is empty if all do.
    std::string guard;
    /// Each is an expression on the inputs for the output at its index. There may be fewer than outputs.
    std::vector<std::string> formulas;
    /// These are expressions on the inputs too.
    std::vector<std::string> arguments;
    /// A load is marked as one that must see other threads' writes.
    bool is_volatile = false;
    /// The first output is this number.
    std::optional<std::uint32_t> literal;
    /// The first output comes from the module's table of addresses, at this offset plus any input.
    std::optional<std::uint64_t> table_offset;
};

/// This is the state of a barrier that lies in memory.
struct PhaseState {
    std::uint64_t expected_arrivals = 0;
    std::uint64_t missing_arrivals = 0;
    /// Asynchronous copies still owe so many bytes. The number is negative if more have come than were announced.
    std::int64_t missing_bytes = 0;
    unsigned parity = 0;
};

}  // namespace gpudap::backend
