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
    /// Whose memory it is. Unified and global memory are nobody's.
    std::optional<GpuThread> thread;

    /// An address in that space, as seen from that context.
    static MemoryPlace in(const Context& context, std::uint64_t address, std::optional<MemorySpace> space);
    bool operator==(const MemoryPlace&) const = default;
};

/// "0x10", "0x10@global" or "0x10@shared:device 0 kernel 0 block (0,0,0) thread (0,0,0)". Clients hold these.
std::string to_string(const MemoryPlace& place);
/// Throws Error.
MemoryPlace parse_memory_place(std::string_view text);

}  // namespace gpudap::debugger
