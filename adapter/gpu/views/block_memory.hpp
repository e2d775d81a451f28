#pragma once

#include <string>
#include <vector>

#include "debugger/debugger.hpp"

namespace gpudap::gpu {

/// This recognises the type of an `extern __shared__` array, and of a struct's open-ended last member.
bool has_no_length(const std::string& type);
/// This builds an expression for all of an array whose size is given only at the launch. An Error says why it cannot.
Task<std::string> whole_of_dynamic(debugger::Debugger& debugger, debugger::Context context, std::string name);

/// This lists the variables in shared or in constant memory, as this thread's block has them. Dynamic shared memory is
/// an array of the size that the launch asked for.
Task<std::vector<debugger::Variable>> variables_in(debugger::Debugger& debugger, debugger::Context context,
                                                   backend::MemorySpace space);

}  // namespace gpudap::gpu
