#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "backend/gpu_types.hpp"
#include "base/task.hpp"
#include "link/channel.hpp"
#include "mi/command.hpp"
#include "mi/stop.hpp"

namespace gpudap::backend {

/// Selects GPU threads in the debugger, and tells which one is selected. The defaults suit a debugger that takes a
/// thread's coordinates as they are.
class Threads {
public:
    virtual ~Threads() = default;

    /// Whether `select` can name this thread. If not, `look_up_threads` must come first, and may move the selection.
    virtual bool has_looked_up(const GpuThread& /*thread*/) const { return true; }
    virtual Task<> look_up_threads(link::Channel& /*channel*/) { co_return; }

    virtual link::Request select(const GpuThread& thread) const = 0;
    /// Selects another lane of the selected warp. Unlike `select`, this takes no longer on a full GPU.
    virtual link::Request select_lane(const GpuThread& thread, std::size_t /*lane*/) const { return select(thread); }
    /// Gives the GPU thread in the results of a select, or nothing if they name a host thread.
    virtual std::optional<GpuPlace> read_place(const mi::Value& results) const = 0;
    /// Whether a select's results say only that the thread was selected already.
    virtual bool was_already_selected(const mi::Value& /*results*/) const { return false; }
    /// Whether the text that a select printed says that the thread is masked.
    virtual bool says_masked(std::string_view /*console*/) const { return false; }
    /// Whether this error says that the thread asked for does not exist.
    virtual bool means_not_resident(std::string_view error) const = 0;
    /// Writes this thread's coordinates in place of `threadIdx` and its kin, where the debugger may lack those names.
    virtual mi::Command for_thread(mi::Command command, const GpuThread& /*thread*/) const { return command; }
    /// The debugger has this kernel's `gridDim` wrong, so `for_thread` must replace it.
    virtual void correct_grid(const Kernel& /*kernel*/) {}

    /// Whether this console command is the debugger's own way to move between GPU threads.
    virtual bool is_focus_command(std::string_view first_word) const = 0;
    /// Gives the GPU thread that a console command says it has switched to. No MI record tells of such a switch.
    virtual std::optional<GpuPlace> read_announced_place(std::string_view console) const = 0;

    /// Whether the debugger's list of threads holds warps too, and so grows with the grid.
    virtual bool thread_list_holds_warps() const { return false; }
    /// Whether an entry of that list is a warp.
    virtual bool is_warp(const mi::Thread& /*listed*/) const { return false; }
    /// Gives the number of this thread's warp in that list.
    virtual std::optional<mi::ThreadId> id_of(const GpuThread& /*thread*/) const { return std::nullopt; }
};

}  // namespace gpudap::backend
