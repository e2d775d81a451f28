#pragma once

#include <string>

#include "backend/cuda/probes/code/ptx_module.hpp"
#include "backend/cuda/probes/monitors/monitor.hpp"

namespace gpudap::backend::probes {

/// This adds monitors of the list's kinds to every function, and lists them.
std::string with_monitors(const PtxModule& module, MonitorList& list);

}  // namespace gpudap::backend::probes
