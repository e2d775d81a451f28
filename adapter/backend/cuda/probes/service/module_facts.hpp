// The debugger does not tell all that its copy of a loaded module holds. Each function here answers one question about
// the function in a `section`, with the fields of an MI result.
#pragma once

#include <string>

#include "backend/cuda/probes/code/cubin.hpp"
#include "mi/value.hpp"

namespace gpudap::backend::probes {

/// The answer has the `start` and `size` of the section. Unless the code has `variables`, which the debugger then knows
/// better, it also has the kernel's `parameters`, and its `lines` with the inlined calls.
std::string describe_function(const Cubin& cubin, const mi::Value& question);

/// The answer has the `start` and `size` of the section, and for a kernel the fields of its `EntryHold`, if it has one.
std::string describe_entry_hold(const Cubin& cubin, const mi::Value& question);

/// The answer lists the `symbols` whose addresses are in the function's instructions, and those at the `offsets` in the
/// module's table of addresses. A string comes with each of the `texts` that it may have.
std::string list_references(const Cubin& cubin, const mi::Value& question);

/// The answer lists the function's local `variables`, each with the line that declares it.
std::string list_declarations(const Cubin& cubin, const mi::Value& question);

}  // namespace gpudap::backend::probes
