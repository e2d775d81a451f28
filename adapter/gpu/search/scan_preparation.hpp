// These functions find out, once for a launch, what can spare the search its tests, and say so if nothing can.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpu/search/search_context.hpp"

namespace gpudap::gpu {

using Formulas = std::map<std::string, std::string>;

/// This gives the formulas that hold at the address in the launch of `waiting`, which must stand there.
Task<Formulas> proved_formulas(debugger::Debugger& debugger, backend::Kernel kernel, std::uint64_t address,
                               std::vector<std::string> variables, backend::GpuThread waiting);

/// This sets `$launch` in the debugger for the launch that runs now, and gives it as a formula. If the number is
/// unknown, the variable has no value and the user is told why.
Task<Formulas> number_launch(SearchContext& shared, bool is_at_gate);

/// This says why the host tests a breakpoint's threads, and what would make that fast.
Task<> explain_slow_search(SearchContext& shared, debugger::SharedBinding binding, bool is_at_gate);

}  // namespace gpudap::gpu
