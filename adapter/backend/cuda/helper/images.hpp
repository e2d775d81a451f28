#pragma once

#include <span>
#include <string_view>

#include "backend/helper/system.hpp"

namespace gpudap::backend::helper {

/// An image is what a program gives the driver to load: a fatbin, a cubin or PTX.
struct Image {
    std::string_view bytes;
    /// Separable code was linked from these images.
    std::span<const char* const> objects;
    /// The image is part of the file of a program or a library, and lasts as long as its module.
    bool is_static = false;
    /// The code was built with -G. Any other takes monitors, but no probes.
    bool has_variables = false;
};

/// The driver is given no size, so that is read from the image.
std::string_view bytes_of_image(const char* start);
/// This gives no bytes unless the code was built with -G or -lineinfo. Of any other, it reads only the headers.
Image rebuildable_image_at(const char* start);

}  // namespace gpudap::backend::helper
