#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/gpu_types.hpp"
#include "link/channel.hpp"
#include "link/task.hpp"
#include "mi/breakpoint.hpp"
#include "mi/command.hpp"
#include "mi/stop.hpp"

namespace gpudap::backend {

/// All that depends on a GPU vendor's debugger. Nothing above this layer knows a vendor's commands or habits.
class GpuBackend {
public:
    virtual ~GpuBackend() = default;

    /// `host_path` is empty if the GPU's dump comes alone.
    virtual mi::Command open_core(const std::string& path, const std::string& host_path) const = 0;
    /// Only what differs from the debugger's defaults.
    virtual std::vector<mi::Command> settings_for(const GpuOptions& options) const = 0;
    virtual mi::Command on_api_error(ApiErrors action) const = 0;
    /// Has a kernel's printf output flushed at each stop. Where it fails, the user should hear the notice.
    virtual mi::Command flush_printf() const = 0;
    virtual std::string_view buffered_printf_notice() const = 0;

    virtual mi::Command select(const GpuThread& thread) const = 0;
    /// Another lane of the selected warp. Unlike `select`, it takes no longer on a full GPU.
    virtual mi::Command select_lane(std::size_t lane) const = 0;

    /// The GPU thread in the results of a stop or of the two commands above; nothing if it is a host thread.
    virtual std::optional<GpuPlace> read_place(const mi::Value& results) const = 0;
    /// Whether a select's results say only that the thread was selected already.
    virtual bool was_already_selected(const mi::Value& results) const = 0;
    /// The GPU thread that a console command's output says it has switched to. No MI record tells of that.
    virtual std::optional<GpuPlace> read_announced_place(std::string_view console) const = 0;
    /// Whether this console command is the vendor's own way to move between GPU threads.
    virtual bool is_focus_command(std::string_view first_word) const = 0;
    /// Whether this error says that the thread asked for does not exist.
    virtual bool means_not_resident(std::string_view error) const = 0;

    /// What is resident. All four may disturb the debugger's selection.
    virtual Task<std::vector<Kernel>> kernels(link::Channel& channel) const = 0;
    virtual Task<std::vector<BlockRange>> resident_blocks(link::Channel& channel, Kernel kernel) const = 0;
    virtual Task<std::vector<ThreadRun>> thread_runs(link::Channel& channel, Kernel kernel,
                                                     std::optional<Dim3> block) const = 0;
    virtual Task<std::vector<WarpLanes>> warps(link::Channel& channel, Kernel kernel,
                                               std::optional<Dim3> block) const = 0;
    /// Asks where each lane of the selected thread's warp is. It is cheap, however large the grid.
    virtual mi::Command list_lanes() const = 0;
    virtual std::vector<LanePosition> read_lanes(const mi::Value& results) const = 0;

    /// An expression for the object of that type at that address in device memory. Once the program uses the GPU,
    /// evaluating it fails if the address is not the device's.
    virtual std::string device_object(std::string_view type, std::uint64_t address, MemorySpace space) const = 0;
    /// Whether an expression already says, in that way, that it reads from the device.
    virtual bool names_device_memory(std::string_view expression) const = 0;

    /// The space that an object of this type lies in, if the type says so.
    virtual std::optional<MemorySpace> space_of(std::string_view type) const = 0;
    virtual std::string without_spaces(std::string_view type) const = 0;
    /// For any space but `unified`. The read fails whole if any byte is out of reach.
    virtual mi::Command read_memory(MemorySpace space, std::uint64_t address, std::size_t size) const = 0;
    virtual mi::Command write_memory(MemorySpace space, std::uint64_t address, std::string_view bytes) const = 0;

    /// An expression for so many bytes there, as one value.
    virtual std::string byte_array(MemorySpace space, std::uint64_t address, std::size_t size) const = 0;
    /// Lists the variables in that space that lie outside any function.
    virtual mi::Command list_variables_in(MemorySpace space) const = 0;

    virtual std::uint64_t instruction_size() const = 0;
    virtual Flow flow_of(std::string_view instruction) const = 0;
    /// Nothing if the instruction has no address, or one of a form that is not understood.
    virtual std::optional<Access> access_of(std::string_view instruction) const = 0;
    virtual bool may_overwrite(std::string_view instruction, int general_register) const = 0;
    /// Whether a thread that shows at `at` is waiting at a barrier for its block.
    virtual bool waits_at_barrier(std::string_view before, std::string_view at, std::string_view after) const = 0;
    /// Expressions that together give all the general registers of a thread.
    virtual std::vector<std::string> all_registers() const = 0;
    /// Whether an object file's section of that name holds GPU code.
    virtual bool is_code_section(std::string_view section) const = 0;
    /// The heading that a GPU register is shown under; empty for one that is not shown.
    virtual std::string_view register_group(std::string_view name) const = 0;

    /// False for the locations that a breakpoint passes through before its kernel has loaded.
    /// `asked_line` is missing for a function breakpoint.
    virtual bool is_settled(const mi::BreakpointLocation& location, std::optional<int> asked_line,
                            bool program_started) const = 0;
    /// Whether variables in registers read wrongly in the frames that called `callee`.
    virtual bool overwrites_callers_registers(const mi::Frame& callee) const = 0;
    virtual bool is_in_register(std::string_view type) const = 0;
    /// In the results of a stop or of opening a core dump.
    virtual std::optional<Fault> read_fault(const mi::Value& results) const = 0;
    /// `console` is the last of what the debugger printed before that stop.
    virtual std::optional<ApiError> read_api_error(const mi::Value& results, std::string_view console) const = 0;
    /// The vendor's own headers, and what its compiler generates.
    virtual bool is_toolkit_source(std::string_view file) const = 0;
    /// Its caller is generated too, though it bears the kernel's name and line.
    virtual bool is_launch_stub(const mi::Frame& frame) const = 0;
    /// The innermost that has a line, and is neither of those.
    std::vector<mi::Frame>::const_iterator first_users_frame(const std::vector<mi::Frame>& stack) const;
    /// Whether this text of the debugger's says that it cannot debug the GPU with this driver.
    virtual bool means_gpu_is_out_of_reach(std::string_view warning) const = 0;
    /// If this warning tells the host of a GPU fault that the debugger did not stop at, what the user can do. Else
    /// empty.
    virtual std::string_view advice_on_missed_fault(std::string_view warning) const = 0;
    /// What the user must know so as not to be misled by this stop; usually nothing.
    virtual std::string caveat(const mi::Stop& stop, bool live) const = 0;
};

/// Asks the debugger which commands it has, since neither its name nor its banner can be trusted.
/// Gives null for plain gdb, the host backend, which needs nothing beyond the common commands.
Task<std::unique_ptr<GpuBackend>> identify(link::Channel& channel);

/// Throws Error, with the way out, for plain gdb.
const GpuBackend& require(const GpuBackend* gpu);

}  // namespace gpudap::backend
