#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "backend/cuda/helper/shared_memory.hpp"
#include "backend/cuda/probes/monitors/monitor.hpp"
#include "backend/monitor_messages.hpp"

namespace gpudap::backend::probes {

/// This tells the monitors what is wanted, and reads what they have found.
class AlarmReader {
public:
    explicit AlarmReader(helper::SharedMemory& memory) : memory_(memory) {}

    struct WantedWatch {
        int id = 0;
        WatchedRange range;
        std::uint32_t accesses = 0;
    };
    /// `kinds` are the `monitoring` bits that are to raise alarms.
    void set_wanted(std::uint32_t kinds, const std::vector<WantedWatch>& watches);
    void add_build(MonitorList list);

    /// This answers each record that has been raised, so its warp runs on at the next resume. The GPU must be halted.
    std::vector<Alarm> take_alarms();
    bool has_raised_record() const;
    /// A trap in one of these blocks is a monitor's.
    std::vector<Dim3> blocks_with_records() const;
    /// This gives the kernels that have run with no monitors since the last call. An unknown one has no name.
    std::vector<std::string> take_unmonitored_kernels();

private:
    using Lane = helper::AlarmRecord::Lane;

    const Monitor* find_monitor(std::uint32_t number) const;
    void add_accesses(Alarm alarm, const Monitor& monitor, const Lane& lane, std::vector<Alarm>& alarms) const;

    helper::SharedMemory& memory_;
    /// The key is the number of a build's first monitor.
    std::map<std::uint32_t, std::vector<Monitor>> builds_;
    /// These go with the watches in the shared memory.
    std::vector<int> watch_ids_;
    std::size_t names_taken_ = 0;
};

}  // namespace gpudap::backend::probes
