#pragma once

#include <vector>

#include "debugger/selection.hpp"
#include "mi/variable.hpp"

namespace gpudap::debugger {

/// A frame's variables are listed twice, because no MI listing has both the types and the text of structs and arrays.
struct LocalListing {
    std::vector<mi::Variable> typed;
    /// This list is empty if the debugger could not print them.
    std::vector<mi::Variable> printed;
};

Task<LocalListing> list_locals(Selection& selection, Context context);
/// This lists the locals without reading each scalar twice, which on a GPU costs more than another round trip.
Task<LocalListing> list_locals_sparingly(Selection& selection, Context context);

}  // namespace gpudap::debugger
