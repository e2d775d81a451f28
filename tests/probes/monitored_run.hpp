#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backend/cuda/probes/service/alarm_reader.hpp"
#include "probes/kernels.hpp"

namespace gpudap::test {

/// This is a module with monitors in the interpreter. It plays the helper, and a debugger that halts at
/// every trap.
class MonitoredRun {
public:
    /// `kinds` are `monitoring` bits. The architecture matters only for a fatbin.
    MonitoredRun(const std::string& image, std::uint32_t kinds, int architecture = 90);

    PtxInterpreter& gpu() { return gpu_; }
    backend::helper::SharedMemory& host();
    probes::ModuleState& state();

    void watch(const std::vector<probes::AlarmReader::WantedWatch>& watches) { reader_.set_wanted(kinds_, watches); }
    /// A place that has raised an alarm in an earlier launch raises it again.
    std::vector<backend::Alarm> alarms_of(const PtxInterpreter::Launch& launch);

private:
    std::uint32_t kinds_;
    probes::MonitorList monitors_;
    PtxInterpreter gpu_;
    std::uint64_t host_address_;
    probes::AlarmReader reader_;
};

}  // namespace gpudap::test
