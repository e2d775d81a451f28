#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "backend/cuda/helper/shared_memory.hpp"
#include "backend/cuda/probes/probe.hpp"
#include "expr/value.hpp"

namespace gpudap::backend::probes {

/// This turns what the logpoints' probes have written into lines for the user.
class LogLines {
public:
    /// The requests are those that the user still has, by their ids. The sites are all that have been built.
    LogLines(helper::SharedMemory& memory, const std::map<std::size_t, ProbeRequest>& requests,
             const std::map<std::size_t, Probe>& sites)
        : memory_(memory), requests_(requests), sites_(sites) {}

    /// This gives the lines that are new since the last call. It works while the GPU runs.
    std::string take_lines();
    /// This tells how many lines were left out since the last call.
    std::string take_summary();
    /// No more records can come, so this tells of any that were never whole.
    std::string take_loss();

private:
    helper::SharedMemory& memory_;
    const std::map<std::size_t, ProbeRequest>& requests_;
    const std::map<std::size_t, Probe>& sites_;
    std::uint64_t records_taken_ = 0;
    std::map<std::size_t, std::uint64_t> told_left_out_;
};

/// This spells a number as the debugger does.
std::string as_debugger_prints(const expr::Value& value);

}  // namespace gpudap::backend::probes
