#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "backend/gpu_types.hpp"
#include "link/channel.hpp"
#include "mi/amd.hpp"

namespace gpudap::backend {

/// The waves whose dispatch the debugger does not know count as this kernel. Each stands as a block, numbered by its
/// wave id.
inline constexpr std::int64_t unknown_dispatch = 0;

/// Translates between coordinates and rocgdb's waves, which are AMD's warps. The table holds only one halt's knowledge,
/// so that a replay asks what the recorded run did. Listing all waves makes the debugger build a frame for each, so
/// that waits until it is needed.
class Waves {
public:
    struct Wave {
        int device = 0;
        std::int64_t kernel = unknown_dispatch;
        Dim3 block;
        /// The number counts within the wave's block.
        std::uint32_t number = 0;
        mi::Frame frame;
    };
    struct WaveLane {
        mi::ThreadId wave{};
        std::uint32_t lane = 0;
    };

    void forget() { *this = {}; }
    /// The look-ups may move the debugger's selection, and throw Error if it refuses them.
    Task<> look_up(link::Channel& channel, mi::ThreadId id);
    /// Gives the debugger's current thread.
    Task<std::optional<mi::ThreadId>> look_up_all(link::Channel& channel);
    Task<std::vector<Kernel>> kernels(link::Channel& channel);

    bool knows_all() const { return knows_all_; }
    const std::map<mi::ThreadId, Wave>& known() const { return waves_; }
    /// A kernel is unknown, and this gives null, until one of its waves has been looked up.
    const Kernel* kernel(std::int64_t id) const;
    /// Neither translation gives anything for a wave that has not been looked up, or for a lane beyond the end of its
    /// block.
    std::optional<GpuThread> thread_at(WaveLane position) const;
    std::optional<WaveLane> lane_of(const GpuThread& thread) const;
    /// Gives the GPU thread that the results of a halt or of a select name.
    std::optional<GpuPlace> place_in(const mi::Value& results) const;

private:
    struct Launch {
        Kernel kernel;
        /// The extent is the grid in threads, by which a block at its edge may be cut short.
        Dim3 extent;
        bool has_warp_size = false;
    };

    Task<> read_dispatches(link::Channel& channel);
    Task<> add(link::Channel& channel, mi::Thread thread);
    Task<> measure(link::Channel& channel, mi::ThreadId id);
    static Dim3 size_of_block(const Launch& launch, Dim3 block);

    std::map<std::int64_t, Launch> launches_;
    std::map<mi::ThreadId, Wave> waves_;
    /// The key is a wave's kernel, block and number.
    std::map<std::tuple<std::int64_t, std::uint32_t, std::uint32_t, std::uint32_t, std::uint32_t>, mi::ThreadId> ids_;
    std::optional<mi::ThreadId> current_;
    bool has_dispatches_ = false;
    bool knows_all_ = false;
};

mi::Command list_lanes_of(mi::ThreadId wave);

}  // namespace gpudap::backend
