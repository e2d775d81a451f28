#pragma once

#include <string>
#include <string_view>

namespace gpudap::backend::probes {

/// This gives an image with exit fences, and perhaps entry holds, to load in place of the program's on a GPU of this
/// architecture. It gives nothing if that is to stay. One that cannot be read is refused.
std::string patched_image(std::string_view image, int architecture, bool has_holds);

}  // namespace gpudap::backend::probes
