#pragma once

#include <string_view>

#include "backend/helper/system.hpp"

namespace gpudap::backend::helper {

/// This gives what the program is to call in place of the driver's function, which is mostly that function itself. The
/// name is the exported one, or the one that `cuGetProcAddress` takes.
Word wrap(std::string_view name, Word function, bool uses_threads_stream = false);

}  // namespace gpudap::backend::helper
