#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/gpu_types.hpp"
#include "base/task.hpp"
#include "link/channel.hpp"
#include "mi/breakpoint.hpp"
#include "mi/command.hpp"
#include "mi/stop.hpp"

namespace gpudap::backend {

/// How one debugger differs from another, where the layers above must act on it.
struct Habits {
    /// Each warp is a thread of the debugger's, and reports its own hits. Else the GPU halts and resumes as one.
    bool warps_are_threads = false;
    /// A host frame reads the device's memory through a plain pointer.
    bool host_reaches_device = false;
    bool instructions_vary_in_size = false;
    /// Until its kernel loads, a breakpoint may lie in the next host function, and stop there.
    bool slid_breakpoints_stop = false;
    bool can_break_on_launch = false;
    bool catches_api_errors = false;
};

/// The parts of messages that name a vendor's tools.
struct Wording {
    /// The flag that gives a kernel its variables, and whole sentences on how to pass it.
    std::string_view debug_flag;
    std::string_view how_to_build;
    std::string_view how_to_get_lines;
    std::string_view how_to_name_culprit;
    std::string_view after_assert;
    std::string_view after_fault;
    /// Why a shared variable cannot be read by its name. Empty if it can.
    std::string_view shared_limit;
};

/// All that depends on a GPU vendor's debugger. Nothing above this layer knows a vendor's commands or habits.
class GpuBackend {
public:
    virtual ~GpuBackend() = default;

    virtual const Habits& habits() const = 0;
    virtual const Wording& wording() const = 0;

    // These have defaults, for a debugger that needs no help.
    /// Asks what else it takes to read this stop's results. All that it knew of the last stop is void.
    virtual Task<> study_stop(link::Channel& channel, mi::Value results);
    /// After an ordinary core dump is opened: the results of a stop at its GPU thread, if it stands at one.
    virtual Task<std::optional<mi::Value>> study_core(link::Channel& channel, std::string signal_name);
    /// Whether `select` can name this thread. If not, `look_up_threads` must come first, and may disturb the selection.
    virtual bool has_looked_up(const GpuThread& /*thread*/) const { return true; }
    virtual Task<> look_up_threads(link::Channel& channel);
    /// The debugger's own number for the thread's warp, if it has one.
    virtual std::optional<mi::ThreadId> id_of(const GpuThread& /*thread*/) const { return std::nullopt; }
    /// The threads of one warp that have hit a breakpoint and met its condition, if the stop names them.
    virtual std::vector<GpuThread> read_hits(const mi::Stop& /*stop*/) const { return {}; }
    /// Whether what a select printed says that the thread is masked.
    virtual bool says_masked(std::string_view /*console*/) const { return false; }
    /// The command with this thread's coordinates in place of `threadIdx` and its kin, if the debugger may lack those.
    virtual mi::Command for_thread(mi::Command command, const GpuThread& /*thread*/) const { return command; }
    /// A condition that the debugger can parse, but not test, in place of one that it may not. Else empty.
    virtual std::string stand_in_for(const std::string& /*condition*/) const { return {}; }
    /// The space that the address in this value lies in, if its spelling says so.
    virtual std::optional<MemorySpace> space_of_address(std::string_view /*value*/) const { return std::nullopt; }
    /// An expression for the selected thread's part of a register.
    virtual std::string register_expression(const std::string& name) const { return "$" + name; }

    /// `host_path` is empty if the GPU's dump comes alone.
    virtual mi::Command open_core(const std::string& path, const std::string& host_path) const = 0;
    /// The cause and the way out, if the debugger's words on a dump show them.
    virtual std::optional<std::string_view> why_unopened(std::string_view /*said*/) const { return std::nullopt; }
    /// Only what differs from the debugger's defaults.
    virtual std::vector<mi::Command> settings_for(const GpuOptions& options) = 0;
    /// Nothing if no command is needed.
    virtual std::optional<mi::Command> on_api_error(ApiErrors action) = 0;
    /// Has a kernel's printf output flushed at each stop. Where it fails, the user should hear the notice.
    virtual std::optional<mi::Command> flush_printf() const = 0;
    virtual std::string_view buffered_printf_notice() const = 0;

    virtual mi::Command select(const GpuThread& thread) const = 0;
    /// Another lane of the selected warp. Unlike `select`, it takes no longer on a full GPU.
    virtual mi::Command select_lane(const GpuThread& thread, std::size_t lane) const = 0;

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
    virtual Task<std::vector<Kernel>> kernels(link::Channel& channel) = 0;
    virtual Task<std::vector<BlockRange>> resident_blocks(link::Channel& channel, Kernel kernel) = 0;
    virtual Task<std::vector<ThreadRun>> thread_runs(link::Channel& channel, Kernel kernel,
                                                     std::optional<Dim3> block) = 0;
    virtual Task<std::vector<WarpLanes>> warps(link::Channel& channel, Kernel kernel, std::optional<Dim3> block) = 0;
    /// Asks where each lane of the selected thread's warp is. It is cheap, however large the grid.
    /// Nothing if the debugger cannot tell.
    virtual std::optional<mi::Command> list_lanes() const = 0;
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

    /// The least, if they vary.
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
    virtual bool is_launch_stub(const mi::Frame& frame) const = 0;
    /// Whether a stub's caller is generated too, though it bears the kernel's name and line.
    virtual bool stub_has_wrapper() const = 0;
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
void require_gpu_debugger(const GpuBackend* gpu);

template <typename Backend>
Backend& require(Backend* gpu) {
    require_gpu_debugger(gpu);
    return *gpu;
}

}  // namespace gpudap::backend
