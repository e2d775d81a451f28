// For a moment after each resume, the driver runs new blocks past every breakpoint. An *entry hold* is code at the
// start of a kernel, in which the blocks that the adapter names wait until it has seen them. docs/patches.md has the
// reasons.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpudap::backend::probes {

/// A kernel's first instruction becomes a branch to a detour after all of its code. No other instruction moves.
std::string cubin_with_entry_holds(std::string cubin);
std::string ptx_with_entry_holds(std::string ptx);

/// The offsets are those in the kernel's section.
struct EntryHold {
    /// Only the warps that are held come to this instruction.
    std::uint64_t wait = 0;
    /// The launch's `HoldWords` lie at this offset of its constant bank 0.
    std::uint64_t words = 0;
    /// A hold that was compiled from PTX has no detour.
    std::uint64_t detour = 0;
    std::uint64_t detour_size = 0;
    /// This is the text of the instruction that has moved from the entry into the detour.
    std::string first_instruction;
};
std::optional<EntryHold> find_entry_hold(std::string_view text, int architecture);

}  // namespace gpudap::backend::probes
