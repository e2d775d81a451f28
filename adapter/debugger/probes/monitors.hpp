#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "debugger/memory/memory.hpp"
#include "debugger/probes/gates.hpp"

namespace gpudap::debugger {

/// This asks for the monitors that the exception filters and the GPU's data breakpoints need, and collects their
/// alarms. docs/monitors.md has the design.
class Monitors {
public:
    using Printer = std::function<void(const std::string&)>;

    Monitors(link::Channel& channel, Bindings& bindings, Gates& gates, ProbeQueries& queries, Memory& memory,
             Printer print)
        : channel_(channel),
          bindings_(bindings),
          gates_(gates),
          queries_(queries),
          memory_(memory),
          print_(std::move(print)) {}

    /// `kinds` has `monitoring::nans`, `monitoring::infinities`, both or neither.
    void stop_at_numbers(std::uint32_t kinds);
    /// This gives new data breakpoints their status. They act from the next launch on.
    void follow_bindings();
    /// This has them act in the launch that runs too, if that has monitors, and says whether it has. The program must
    /// be halted.
    Task<bool> reach_running_launch();
    /// This names a range of global memory in a way that holds for another run too, where it can.
    Task<backend::WatchedRange> lasting_name_for(backend::WatchedRange range);
    /// The result is false only if no kernel has been launched since the range's buffer was allocated.
    Task<bool> may_have_been_written(backend::WatchedRange range);
    /// This clause says why there can be no monitors, and is empty if there can.
    std::string why_impossible() const;

    void on_record(const mi::AsyncRecord& record);
    void on_resumed() { waiting_blocks_.clear(); }
    /// A trap in such a block is a monitor's, and no fault.
    bool has_warp_waiting_in(backend::Dim3 block) const;
    std::vector<backend::Alarm> take_alarms() { return std::exchange(alarms_, {}); }

    /// These have run with no monitors, although some were wanted.
    const std::vector<std::string>& unmonitored_kernels() const { return unmonitored_; }
    /// This names those that it has not named before, and is empty if there are none.
    std::string take_unmonitored_notice();

private:
    mi::Command wanted_monitoring();

    link::Channel& channel_;
    Bindings& bindings_;
    Gates& gates_;
    ProbeQueries& queries_;
    Memory& memory_;
    Printer print_;
    std::uint32_t numbers_ = 0;
    std::uint32_t accesses_ = 0;
    /// This is empty until a monitor has been wanted.
    std::string posted_;
    std::vector<backend::Dim3> waiting_blocks_;
    std::vector<backend::Alarm> alarms_;
    std::vector<std::string> unmonitored_;
    std::size_t unmonitored_told_ = 0;
    std::set<std::string> refusals_;
};

/// This names the kernels, or the first few of many.
std::string list_kernel_names(std::span<const std::string> names);

}  // namespace gpudap::debugger
