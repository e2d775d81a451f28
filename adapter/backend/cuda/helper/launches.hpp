#pragma once

#include "backend/cuda/helper/driver.hpp"

namespace gpudap::backend::helper {

/// This also serves a cooperative launch, which has its function and its stream in the same places.
Result on_launch(Call& call);
Result on_launch_with_attributes(Call& call);

/// This gives the context in which a launch into the stream can have probes, or 0 if it is to be left alone.
Word context_for_probes(Word stream);

}  // namespace gpudap::backend::helper
