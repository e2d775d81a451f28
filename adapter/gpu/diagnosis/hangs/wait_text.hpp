// These functions put waits into words.
#pragma once

#include <string>
#include <vector>

#include "gpu/diagnosis/diagnosis.hpp"

namespace gpudap::gpu {

/// This says in whole sentences what the runs in `own` wait for, and who could end that. They all wait alike, and are
/// among `all` the runs of their kernel.
std::string explain_wait(const backend::Backend& backend, const KernelResidency& residency,
                         const std::vector<WaitingRun>& own, const std::vector<WaitingRun>& all);

/// The groups are of one kernel, and some of them wait.
std::string headline_of(const std::vector<WaitGroup>& groups);
std::string describe(const WaitGroup& group);

}  // namespace gpudap::gpu
