#pragma once

#include <vector>

#include "debugger/selection.hpp"
#include "mi/variable.hpp"

namespace gpudap::debugger {

/// A frame's variables twice over, because no one MI listing has both the types and the text of structs and arrays.
struct LocalListing {
    std::vector<mi::Variable> typed;
    /// Empty if the debugger could not print them.
    std::vector<mi::Variable> printed;
};

Task<LocalListing> list_locals(Selection& selection, Context context);
/// The same, without reading each scalar twice: on a GPU that costs more than another round trip.
Task<LocalListing> list_locals_sparingly(Selection& selection, Context context);

}  // namespace gpudap::debugger
