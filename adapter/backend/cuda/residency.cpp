#include <algorithm>
#include <array>

#include "backend/cuda/failures.hpp"
#include "backend/cuda/parts.hpp"
#include "mi/commands.hpp"
#include "mi/gpu.hpp"
#include "mi/text.hpp"

namespace gpudap::backend {
namespace {

constexpr std::uint32_t cuda_warp_size = 32;
/// The second holds from sm_100 on.
constexpr std::array launch_size_offsets{0, 0x360};

mi::Command table_of(std::string_view operation, const Kernel& kernel, std::optional<Dim3> block = std::nullopt) {
    mi::Command command(operation);
    command.word("device").number(kernel.device).word("kernel").number(kernel.id);
    if (block) command.word("block").word(mi::to_string(*block));
    return command;
}

/// This is where ptxas reads %dynamic_smem_size from, in constant bank 0. From sm_100 on, it computes the place from
/// a special register.
std::optional<std::string> dynamic_shared_size_on(std::string_view sm_type) {
    constexpr std::string_view prefix = "sm_";
    const int version = sm_type.starts_with(prefix) ? mi::to_number<int>(sm_type.substr(prefix.size())).value_or(0) : 0;
    if (version < 50 || version > 90) return std::nullopt;
    return version < 70 ? "*$_cuda_const_bank(0, 0xfc)" : "*$_cuda_const_bank(0, 0x2c)";
}

class CudaResidency final : public Residency {
public:
    Task<std::vector<Kernel>> kernels(link::Channel& channel) override {
        const mi::Command command("cuda-info-kernels");
        const link::Reply reply = co_await channel.send(command, link::Effect::control);
        std::vector<Kernel> found;
        for (const mi::KernelRow& row : mi::read_kernel_table(reply.require())) {
            if (!row.device || !row.kernel || !row.grid_dim || !row.block_dim) continue;
            found.push_back(
                {*row.device, *row.kernel, row.name, *row.grid_dim, *row.block_dim, cuda_warp_size, "", row.grid});
        }
        co_return found;
    }

    // cuda-gdb gives every cooperative launch a grid of one block. The kernel reads the true one from constant bank 0,
    // just after the size of its blocks. A dump without that bank still shows which blocks are resident.
    Task<Dim3> launched_grid(link::Channel& channel, Kernel kernel) override {
        if (kernel.grid_dim != Dim3{1, 1, 1}) co_return kernel.grid_dim;
        const mi::Command select = mi::Command("cuda-focus-switch").word("kernel").number(kernel.id);
        const link::Reply selected = co_await channel.send(select, link::Effect::control);
        const std::string block =
            fmt::format("{{{}, {}, {}, ", kernel.block_dim.x, kernel.block_dim.y, kernel.block_dim.z);
        for (const int offset : launch_size_offsets) {
            const mi::Command read =
                mi::commands::evaluate(fmt::format("*(@generic unsigned int*)$_cuda_const_bank(0, {})@6", offset));
            const link::Reply reply = co_await channel.send(read, link::Effect::control);
            const std::string& sizes = reply.record.results["value"].text();
            if (selected.failed() || !sizes.starts_with(block)) continue;
            std::string grid = "(" + sizes.substr(block.size(), sizes.size() - block.size() - 1) + ")";
            std::erase(grid, ' ');
            if (const std::optional<Dim3> found = mi::parse_dim3(grid)) co_return *found;
        }
        Dim3 least{1, 1, 1};
        const std::vector<BlockRange> resident = co_await resident_blocks(channel, kernel);
        for (const BlockRange& range : resident)
            least = {std::max(least.x, range.last.x + 1), std::max(least.y, range.last.y + 1),
                     std::max(least.z, range.last.z + 1)};
        co_return least;
    }

    Task<std::vector<BlockRange>> resident_blocks(link::Channel& channel, Kernel kernel) override {
        const mi::Command command = table_of("cuda-info-blocks", kernel);
        const link::Reply reply = co_await channel.send(command, link::Effect::control);
        std::vector<BlockRange> ranges;
        for (const mi::BlockRow& row : mi::read_block_table(reply.require())) {
            if (row.first && row.last) ranges.push_back({*row.first, *row.last});
        }
        co_return ranges;
    }

    Task<std::vector<ThreadRun>> thread_runs(link::Channel& channel, Kernel kernel,
                                             std::optional<Dim3> block) override {
        const mi::Command command = table_of("cuda-info-threads", kernel, block);
        const link::Reply reply = co_await channel.send(command, link::Effect::control);
        std::vector<ThreadRun> runs;
        for (const mi::GpuThreadRow& row : mi::read_gpu_thread_table(reply.require())) {
            if (!row.first_block || !row.first_thread || !row.last_block || !row.last_thread || !row.pc) continue;
            runs.push_back({{kernel.device, kernel.id, *row.first_block, *row.first_thread},
                            {kernel.device, kernel.id, *row.last_block, *row.last_thread},
                            *row.pc,
                            row.count,
                            row.source});
        }
        co_return runs;
    }

    Task<std::vector<WarpLanes>> warps(link::Channel& channel, Kernel kernel, std::optional<Dim3> block) override {
        const link::Reply reply =
            co_await channel.send(table_of("cuda-info-warps", kernel, block), link::Effect::control);
        std::vector<WarpLanes> found;
        for (const mi::WarpRow& row : mi::read_warp_table(reply.require())) {
            if (!row.block || (block && row.block != block)) continue;
            if (row.first_active_thread && row.active_lanes && row.divergent_lanes)
                found.push_back({*row.first_active_thread, row.active_lanes->bits(), row.divergent_lanes->bits(),
                                 *row.block, row.pc});
        }
        co_return found;
    }

    Task<std::vector<RaisedFault>> raised_faults(link::Channel& channel, Kernel kernel,
                                                 std::vector<Dim3> blocks) override {
        std::vector<link::Request> requests;
        requests.reserve(blocks.size());
        for (const Dim3 block : blocks)
            requests.push_back({table_of("cuda-info-lanes", kernel, block), link::Effect::control});
        const std::vector<link::Reply> replies = co_await channel.send(std::move(requests));
        std::vector<RaisedFault> raised;
        for (std::size_t index = 0; index < replies.size(); ++index) {
            if (replies[index].failed()) continue;
            for (const mi::LaneRow& row : mi::read_lane_table(replies[index].record.results)) {
                if (row.thread && row.pc && row.state == "active" && !row.exception.empty())
                    raised.push_back({kind_of_cuda_fault(row.exception),
                                      row.exception,
                                      {kernel.device, kernel.id, blocks[index], *row.thread},
                                      *row.pc});
            }
        }
        co_return raised;
    }

    Task<std::optional<std::string>> dynamic_shared_size(link::Channel& channel, int device) override {
        const mi::Command command("cuda-info-devices");
        const link::Reply reply = co_await channel.send(command, link::Effect::control);
        for (const mi::DeviceRow& row : mi::read_device_table(reply.require())) {
            if (row.device == device) co_return dynamic_shared_size_on(row.sm_type);
        }
        co_return std::nullopt;
    }

    std::optional<mi::Command> list_lanes() const override { return mi::Command("cuda-info-lanes"); }

    std::vector<LanePosition> read_lanes(const mi::Value& results) const override {
        std::vector<LanePosition> lanes;
        for (const mi::LaneRow& row : mi::read_lane_table(results)) {
            if (row.thread && row.pc && row.state != "inactive") lanes.push_back({*row.thread, *row.pc});
        }
        return lanes;
    }
};

}  // namespace

std::unique_ptr<Residency> make_cuda_residency() {
    return std::make_unique<CudaResidency>();
}

}  // namespace gpudap::backend
