// This header reads the GPU focus, and the tables that cuda-gdb's `-cuda-info-*` commands return. Names follow the
// debugger's: `warp` here is a slot on the SM, not a warp's number in its block. A value that the debugger left out or
// marked invalid is empty.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mi/frame.hpp"
#include "mi/value.hpp"

namespace gpudap::mi {

struct Dim3 {
    std::uint32_t x = 0;
    std::uint32_t y = 0;
    std::uint32_t z = 0;

    bool operator==(const Dim3&) const = default;
};

/// These read and write "(x,y,z)".
std::optional<Dim3> parse_dim3(std::string_view text);
std::string to_string(Dim3 value);

/// A set of SMs, warps or lanes, of any width.
class Mask {
public:
    /// Reads hexadecimal digits after "0x".
    static std::optional<Mask> parse(std::string_view text);

    bool contains(std::size_t bit) const;
    /// The bits come in ascending order.
    const std::vector<std::size_t>& bits() const { return bits_; }

private:
    std::vector<std::size_t> bits_;
};

struct GpuFocus {
    std::optional<int> device;
    std::optional<int> sm;
    std::optional<int> warp;
    std::optional<int> lane;
    std::optional<std::int64_t> kernel;
    std::optional<std::int64_t> grid;
    std::optional<Dim3> block;
    std::optional<Dim3> thread;
    /// Only a kernel that was launched with clusters has these.
    std::optional<Dim3> cluster;
    std::optional<Dim3> cluster_dim;
};

struct DeviceRow {
    bool current = false;
    std::optional<int> device;
    std::string name;
    std::string sm_type;
    std::optional<int> sm_count;
    std::optional<int> warps_per_sm;
    std::optional<int> lanes_per_warp;
    std::optional<Mask> active_sms;
};

struct KernelRow {
    bool current = false;
    std::optional<std::int64_t> kernel;
    std::optional<std::int64_t> parent;
    std::optional<int> device;
    std::optional<std::int64_t> grid;
    std::string status;
    std::optional<Mask> sms;
    std::optional<Dim3> grid_dim;
    std::optional<Dim3> block_dim;
    /// The name is the invocation without its arguments.
    std::string name;
};

/// A run of blocks, x fastest. With coalescing off, each run is one block.
struct BlockRow {
    bool current = false;
    std::optional<std::int64_t> kernel;
    std::optional<Dim3> first;
    std::optional<Dim3> last;
    std::uint64_t count = 1;
    std::string state;
};

struct WarpRow {
    bool current = false;
    std::optional<int> warp;
    std::optional<Mask> active_lanes;
    std::optional<Mask> divergent_lanes;
    std::optional<std::uint64_t> pc;
    std::optional<std::int64_t> kernel;
    std::optional<Dim3> block;
    std::optional<Dim3> first_active_thread;
};

struct LaneRow {
    bool current = false;
    std::optional<int> lane;
    /// The state is "active", "divergent" or "inactive".
    std::string state;
    std::optional<std::uint64_t> pc;
    std::optional<Dim3> thread;
    /// The text is empty when the lane has raised no exception.
    std::string exception;
};

/// A run of threads at one PC, which may span blocks. With coalescing off, each run is one thread.
struct GpuThreadRow {
    bool current = false;
    std::optional<std::int64_t> kernel;
    std::optional<Dim3> first_block;
    std::optional<Dim3> first_thread;
    std::optional<Dim3> last_block;
    std::optional<Dim3> last_thread;
    std::uint64_t count = 1;
    std::optional<std::uint64_t> pc;
    std::optional<SourceLine> source;
};

/// Reads the focus in the results of a stop, a focus query, a focus switch or an opened core dump. Gives nothing if the
/// focus is on the host.
std::optional<GpuFocus> read_gpu_focus(const Value& results);

std::vector<DeviceRow> read_device_table(const Value& results);
std::vector<KernelRow> read_kernel_table(const Value& results);
std::vector<BlockRow> read_block_table(const Value& results);
std::vector<WarpRow> read_warp_table(const Value& results);
std::vector<LaneRow> read_lane_table(const Value& results);
std::vector<GpuThreadRow> read_gpu_thread_table(const Value& results);

}  // namespace gpudap::mi
