#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "backend/interfaces/instructions.hpp"
#include "base/work.hpp"
#include "debugger/code/entry_holds.hpp"
#include "debugger/probes/probe_queries.hpp"
#include "debugger/selection.hpp"
#include "mi/machine.hpp"

namespace gpudap::debugger {

/// The debugger decodes for the thread that is selected, whatever the code: from the host, a kernel reads as x86.
class Disassembler {
public:
    using Instructions = std::vector<mi::Instruction>;

    Disassembler(Selection& selection, EntryHolds& holds, const backend::Instructions& instruction_set)
        : selection_(selection), holds_(holds), instruction_set_(instruction_set) {}

    /// The result is exactly `count` instructions, of which the first is `offset` instructions from `address`. Entries
    /// with no text fill any gap. `context` must be on the side whose code it is.
    Task<Instructions> around(Context context, std::uint64_t address, std::int64_t offset, std::size_t count,
                              Work& work);
    /// This does the same as if the GPU function that holds the address did not have these probes.
    Task<Instructions> around_without(std::vector<PlacedProbe> probes, Context context, std::uint64_t address,
                                      std::int64_t offset, std::size_t count, Work& work);
    /// This gives the whole GPU function that holds the address, or nothing if it cannot be read.
    Task<Instructions> gpu_function(AnyThread viewer, std::uint64_t address);

private:
    Task<Instructions> decode(Context context, std::uint64_t first, std::uint64_t end);
    Task<Instructions> on_gpu(Context context, std::uint64_t first, std::size_t count);
    Task<Instructions> onwards(Context context, std::uint64_t address, std::size_t count, Work& work);
    Task<Instructions> backwards(Context context, std::uint64_t address, std::size_t count, Work& work);
    Task<> add_source_lines(Context context, Instructions& instructions);

    Selection& selection_;
    EntryHolds& holds_;
    const backend::Instructions& instruction_set_;
};

}  // namespace gpudap::debugger
