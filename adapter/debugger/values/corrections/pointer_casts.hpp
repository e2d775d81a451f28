#pragma once

#include <string>

#include "backend/interfaces/storage.hpp"
#include "debugger/selection.hpp"

namespace gpudap::debugger {

/// In a GPU frame, a cast to a pointer makes the debugger forget the address space, and read the host's memory. This
/// gives each such cast the space of its operand. Text with none costs no read.
Task<std::string> keep_spaces_in_casts(Selection& selection, const backend::Storage& storage, Context context,
                                       std::string expression);

/// A member of what such a cast points at would lose the space again, so it must be taken from a copy of the object.
std::string copy_if_cast(const backend::Storage& storage, const std::string& object);

}  // namespace gpudap::debugger
