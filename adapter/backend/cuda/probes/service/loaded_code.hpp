#pragma once

#include <string>

#include "backend/cuda/probes/code/cubin.hpp"
#include "mi/value.hpp"

namespace gpudap::backend::probes {

/// `code` is the debugger's copy of a loaded module. The question names a `section`, an `offset` into it and the
/// `names` of variables. The answer's fields are the `formulas` of those that have one, and the `arguments` that these
/// need.
std::string answer_proof_question(const Cubin& code, const mi::Value& question);

/// A section of code is named after its function.
std::string function_of_section(const std::string& section);

}  // namespace gpudap::backend::probes
