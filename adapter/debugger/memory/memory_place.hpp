#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "debugger/context.hpp"

namespace gpudap::debugger {

using backend::MemorySpace;

struct MemoryPlace {
    std::uint64_t address = 0;
    MemorySpace space = MemorySpace::unified;
    /// This thread owns the memory. Unified and global memory have no owner.
    std::optional<GpuThread> thread;

    /// This makes the place that an address in that space has, as seen from that context.
    static MemoryPlace in(const Context& context, std::uint64_t address, std::optional<MemorySpace> space);
    bool operator==(const MemoryPlace&) const = default;
};

/// Clients hold this text, which is "0x10", "0x10@global" or "0x10@shared:device 0 kernel 0 block (0,0,0) thread
/// (0,0,0)".
std::string to_string(const MemoryPlace& place);
/// This reads what `to_string` wrote, and throws Error for any other text.
MemoryPlace parse_memory_place(std::string_view text);

}  // namespace gpudap::debugger
