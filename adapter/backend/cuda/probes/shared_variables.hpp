// A twin must work on the variables of the module that the program has loaded, and not on copies of them.
#pragma once

#include "backend/cuda/probes/probed_ptx.hpp"

namespace gpudap::backend::probes {

/// This puts each variable's address in place of its name, in the code and in the debug information. The probes keep
/// their places. Code that would not work beside the loaded module is refused.
ProbedPtx with_shared_variables(ProbedPtx probed, const VariableAddresses& addresses);

}  // namespace gpudap::backend::probes
