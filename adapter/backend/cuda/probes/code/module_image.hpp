#pragma once

#include <string>
#include <string_view>

namespace gpudap::backend::probes {

struct ModuleCode {
    /// The bytes are PTX otherwise.
    bool is_cubin = false;
    std::string bytes;
    /// In a fatbin, the code has this header, which holds the options that it is to be compiled with.
    std::string header;
};

/// An image is what a program gives the driver to load: a fatbin, a cubin or PTX. This picks from it the code that the
/// driver would run on a GPU of this architecture, such as 90. An image that has none is refused.
ModuleCode code_for_gpu(std::string_view image, int architecture);
/// A fatbin may also hold the PTX that its cubin for this architecture was assembled from. The result is empty if it
/// has none.
std::string ptx_beside_cubin(std::string_view image, int architecture);
/// This makes an image that holds only `bytes`, in the way that the code's own image held that.
std::string image_like(const ModuleCode& code, std::string bytes);

}  // namespace gpudap::backend::probes
