#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/gpu_types.hpp"
#include "base/task.hpp"
#include "link/channel.hpp"
#include "mi/stop.hpp"

namespace gpudap::backend {

/// How the debugger reports that GPU threads have reached a breakpoint.
enum class HitReporting : std::uint8_t {
    never,
    /// One halt stands for all the threads that wait at any breakpoint, and names only one of them.
    whole_gpu,
    /// Each warp has a halt of its own, which may come in the middle of another warp's step.
    each_warp,
};

/// Reads what the debugger says when the program halts. `results` are those of a `*stopped` record, or of opening a
/// core dump.
class Stops {
public:
    virtual ~Stops() = default;

    virtual HitReporting hit_reporting() const = 0;
    /// Whether the GPU thread that is selected at a resume is the one that the debugger prefers for the next halt.
    virtual bool prefers_selected_thread() const { return false; }
    /// Whether a GPU step that ends in a host thread shows that the kernel has ended, and not only the stepped warp.
    virtual bool steps_to_host_after_kernel() const { return false; }

    /// Whether an interrupt always halts in a host thread, even while a kernel runs.
    virtual bool pauses_on_host() const { return false; }

    /// Takes note of a breakpoint that the debugger has announced or changed.
    virtual void on_breakpoint(const mi::Value& /*breakpoint*/) {}
    /// Asks the debugger for whatever else it takes to read these results, and forgets the last halt.
    virtual Task<> study_stop(link::Channel& /*channel*/, mi::Value /*results*/) { co_return; }
    /// Gives the results of a halt in the GPU thread that a newly opened host core dump stands at, if it has one.
    /// `console` is what the debugger printed as it opened the dump.
    virtual Task<std::optional<mi::Value>> study_core(link::Channel& /*channel*/, std::string /*console*/) {
        co_return std::nullopt;
    }

    /// Gives the GPU thread that has halted, or nothing for a host thread.
    virtual std::optional<GpuPlace> read_place(const mi::Value& results) const = 0;
    /// Gives the halted thread if it must be listed among the host's though nothing may have announced it, as a warp
    /// whose coordinates cannot be found must.
    virtual std::optional<mi::ThreadId> unplaced_thread(const mi::Value& /*results*/) const { return std::nullopt; }
    /// Another tool's log may name a halted GPU thread without its coordinates, and give those in some other result.
    /// The first takes note of any result, and the second describes such a thread as far as is known.
    virtual void on_logged_result(const mi::Value& /*results*/) {}
    virtual std::optional<std::string> describe_logged_thread(const mi::Stop& /*stop*/) const { return std::nullopt; }
    /// Gives the threads of one warp that have hit a breakpoint and met its condition, if the halt names them.
    virtual std::vector<GpuThread> read_hits(const mi::Stop& /*stop*/) const { return {}; }
    /// `console` is the last of what the debugger printed before the halt.
    virtual std::optional<Fault> read_fault(const mi::Value& results, std::string_view console) const = 0;
    virtual std::optional<ApiError> read_api_error(const mi::Value& results, std::string_view console) const = 0;

    /// Says what the user must know so as not to be misled by this stop, which is usually nothing.
    virtual std::string caveat(const mi::Stop& stop, bool live) const = 0;
    /// Says what a fault of no common kind means, in a sentence with no full stop. The text may be empty.
    virtual std::string_view meaning_of(const Fault& /*fault*/) const { return {}; }
    /// Ends the sentence "If you continue, ".
    virtual std::string_view outcome_of_continuing(const Fault& fault) const = 0;
};

}  // namespace gpudap::backend
