// This header reads what rocgdb adds to MI, under the debugger's own names. A value that the debugger left out, or
// printed as `?`, is empty.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mi/frame.hpp"
#include "mi/gpu.hpp"
#include "mi/value.hpp"

namespace gpudap::mi::amd {

/// Holds the target id of a wave, such as "AMDGPU Wave 1:2:1:7 (3,0,0)/1", or of a lane, such as "AMDGPU Lane 1:2:1:7/5
/// (3,0,0)[69,0,0]".
struct TargetId {
    std::optional<int> agent;
    std::optional<int> queue;
    std::optional<std::int64_t> dispatch;
    std::uint64_t wave = 0;
    std::optional<Dim3> cluster;
    /// The position counts within the cluster if there is one, and otherwise within the grid.
    std::optional<Dim3> workgroup;
    /// Only a wave's id has this.
    std::optional<std::uint32_t> wave_in_workgroup;
    /// Only a lane's id has these.
    std::optional<std::uint32_t> lane;
    std::optional<Dim3> work_item;
};

/// Gives nothing for the id of a host thread.
std::optional<TargetId> parse_target_id(std::string_view text);

/// Reads a list such as "0 2-4 10".
std::vector<std::uint32_t> parse_lane_list(std::string_view text);

struct Lane {
    enum class State : std::uint8_t { active, inactive, unused, running };
    std::uint32_t id = 0;
    State state = State::unused;
    std::optional<TargetId> target;
    /// Only an active lane has one.
    std::optional<Frame> frame;
};

struct Agent {
    std::optional<int> id;
    bool can_be_debugged = false;
    std::string architecture;
    std::string name;
    std::optional<int> most_waves;
};

struct Queue {
    std::optional<int> id;
    std::string type;
    std::optional<std::uint64_t> read;
    std::optional<std::uint64_t> write;
};

struct Dispatch {
    std::optional<int> agent;
    std::optional<std::int64_t> id;
    /// The grid is measured in work-items, not in workgroups.
    std::optional<Dim3> grid;
    std::optional<Dim3> workgroup;
    std::optional<std::uint64_t> kernel_address;
};

/// These read the results of `-lane-info`, `-agent-info`, `-queue-info` and `-dispatch-info`.
std::vector<Lane> read_lanes(const Value& results);
std::vector<Agent> read_agents(const Value& results);
std::vector<Queue> read_queues(const Value& results);
std::vector<Dispatch> read_dispatches(const Value& results);

struct Address {
    /// The space has a name such as "private_lane" or "local", or none for global memory.
    std::string space;
    std::uint64_t offset = 0;
};

/// Finds the first address in a value such as "(int *) private_lane#0x20".
std::optional<Address> find_address(std::string_view text);

}  // namespace gpudap::mi::amd
