#pragma once

#include <string>

#include "backend/cuda/probes/compiler/ptx_writer.hpp"
#include "backend/cuda/probes/monitors/trace/trace_plan.hpp"
#include "backend/cuda/probes/monitors/trace/trace_seeds.hpp"

namespace gpudap::backend::probes {

/// This writes a trace, which all the threads of a block must run, once they are done with its shared memory. Each
/// starts from its seeds of the group whose number is in the register. The result holds where a taint has got out.
std::string write_trace(PtxWriter& writer, const PtxModule& module, const TracePlan& plan, const TraceSeeds& seeds,
                        const std::string& group);

}  // namespace gpudap::backend::probes
