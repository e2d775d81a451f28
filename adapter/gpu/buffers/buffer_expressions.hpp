// Some expressions name a buffer well enough, but the debugger cannot say what its elements are.
#pragma once

#include <string>

#include "debugger/debugger.hpp"

namespace gpudap::gpu {

struct PointerToBits {
    std::string expression;
    /// This is the 16-bit float that the bits stand for, and is empty if the expression is as it was.
    std::string type;
};

/// The debugger may have no name for a 16-bit float. So a cast to a pointer to one, or a kernel's argument of that
/// type, becomes a pointer to its bits.
Task<PointerToBits> with_float16_as_bits(debugger::Debugger& debugger, debugger::Context context,
                                         std::string expression);

/// The debugger can give the type and the size of the result.
Task<std::string> for_questions_of_type(debugger::Debugger& debugger, debugger::Context context,
                                        std::string expression);

}  // namespace gpudap::gpu
