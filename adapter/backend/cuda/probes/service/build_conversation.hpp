#pragma once

#include <sys/types.h>

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "backend/cuda/probes/probed_module.hpp"

namespace gpudap::backend::probes {

/// This answers one question of the helper's, as `shared_memory.hpp` describes, and blocks meanwhile. `report` gets the
/// outcome as text before the helper does, so the adapter knows of a probe before it can run.
void answer_helper(int connection, pid_t program, std::span<const ProbeRequest> requests, const BuildTools& tools,
                   std::size_t first_site, std::size_t latest_request,
                   const std::function<void(const std::string&)>& report);

/// This reads that text. The cubin is left out.
ProbedModule read_build_report(const std::string& text);

}  // namespace gpudap::backend::probes
