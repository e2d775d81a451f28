#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "backend/interfaces/memory.hpp"
#include "base/work.hpp"
#include "debugger/host_threads.hpp"
#include "debugger/memory/memory_place.hpp"
#include "debugger/values/device/device_memory.hpp"

namespace gpudap::debugger {

/// This class reads and writes bytes in any address space. `current` is the thread that the user is looking at, which
/// owns any place that names no thread.
class Memory {
public:
    Memory(Selection& selection, const HostThreads& host_threads, DeviceMemory& device_memory,
           const backend::Memory& memory, bool may_use_files)
        : selection_(selection),
          host_threads_(host_threads),
          device_memory_(device_memory),
          memory_(memory),
          may_use_files_(may_use_files) {}

    /// A route says where a place really is. The host reads the addresses around a device buffer as zeros, so a caller
    /// must find the route before it adds an offset.
    struct Route {
        Context context;
        /// Here `unified` is the host's memory.
        MemorySpace space = MemorySpace::unified;
    };
    Task<Route> route_to(MemoryPlace place, AnyThread current);

    /// The result is the bytes that come before the first that cannot be read.
    Task<std::string> read(Route route, std::uint64_t address, std::size_t size, Work& work);
    /// This reads megabytes as `read` does. A debugger on this machine passes them through a file, which is a hundred
    /// times faster.
    Task<std::string> read_bulk(Route route, std::uint64_t address, std::size_t size, Work& work);
    /// This counts the bytes from `address` on that can be read, up to `limit`.
    Task<std::size_t> extent(Route route, std::uint64_t address, std::size_t limit);
    /// The result is the number of bytes written. If some are out of reach and `allows_partial` is false, it writes
    /// nothing and throws Error.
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
