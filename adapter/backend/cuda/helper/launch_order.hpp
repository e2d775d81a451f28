// A launch that is already in a stream can get no new probe. So while the user has breakpoints, the host waits for one
// launch of code with lines to end before it makes the next in that stream. Each wait has a limit, since a kernel may
// itself wait for the host.
#pragma once

#include <cstdint>

#include "backend/helper/system.hpp"

namespace gpudap::backend::helper {

/// A turn is one launch's place in its stream. The GPU tells the adapter when the launch starts and ends.
class Turn {
public:
    /// This waits, and must not have the lock. With `wants_to_run_alone`, it waits for the other streams too.
    Turn(Word context, Word stream, bool wants_to_run_alone);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    /// This marks the end in the stream.
    ~Turn();

    /// This is the device's address of `GpuVisibleMemory`, or 0.
    Word host_memory() const { return host_memory_; }
    /// No launch of another stream or thread can overlap this one.
    bool runs_alone() const { return runs_alone_; }
    /// This is the device's address of the launch's state, or 0 if it has none.
    Word state() const;
    /// This marks the start in the stream. The number is 0 if it is unknown.
    void start(std::uint32_t number) const;

private:
    Word stream_;
    Word host_memory_ = 0;
    std::uint32_t* state_ = nullptr;
    bool runs_alone_ = false;
};

/// This needs the lock.
void forget_launches();

}  // namespace gpudap::backend::helper
