#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "backend/interfaces/memory.hpp"
#include "base/work.hpp"
#include "debugger/host_threads.hpp"
#include "debugger/memory/memory_place.hpp"
#include "debugger/values/device_memory.hpp"

namespace gpudap::debugger {

/// Reads and writes bytes in any address space. `current` is the thread that the user is looking at, which owns a
/// place that names none.
class Memory {
public:
    Memory(Selection& selection, const HostThreads& host_threads, DeviceMemory& device_memory,
           const backend::Memory& memory, bool may_use_files)
        : selection_(selection),
          host_threads_(host_threads),
          device_memory_(device_memory),
          memory_(memory),
          may_use_files_(may_use_files) {}

    /// Where a place really is. The host can read the addresses around a device buffer, as zeros, so an offset must be
    /// added only to what this gives.
    struct Route {
        Context context;
        /// Here `unified` is the host's memory.
        MemorySpace space = MemorySpace::unified;
    };
    Task<Route> route_to(MemoryPlace place, AnyThread current);

    /// As many of the bytes as come before the first that cannot be read.
    Task<std::string> read(Route route, std::uint64_t address, std::size_t size, Work& work);
    /// The same for megabytes. It is a hundred times faster if the debugger may pass them through a file, which takes
    /// one on this machine.
    Task<std::string> read_bulk(Route route, std::uint64_t address, std::size_t size, Work& work);
    /// How many bytes from `address` on can be read, up to `limit`.
    Task<std::size_t> extent(Route route, std::uint64_t address, std::size_t limit);
    /// Gives how many were written. Unless `allows_partial`, it writes nothing if some are out of reach. Throws Error.
    Task<std::size_t> write(Route route, std::uint64_t address, std::string bytes, bool allows_partial, Work& work);

private:
    Task<std::string> read_chunk(Route route, std::uint64_t address, std::size_t size);
    Task<std::string> try_read(Route route, std::uint64_t address, std::size_t size);

    Selection& selection_;
    const HostThreads& host_threads_;
    DeviceMemory& device_memory_;
    const backend::Memory& memory_;
    bool may_use_files_;
};

}  // namespace gpudap::debugger
