#include "backend/cuda/probes/patches/patched_image.hpp"

#include <utility>

#include "backend/cuda/probes/code/module_image.hpp"
#include "backend/cuda/probes/patches/entry_holds.hpp"
#include "backend/cuda/probes/patches/exit_fences.hpp"

namespace gpudap::backend::probes {

std::string patched_image(std::string_view image, int architecture, bool has_holds) {
    const ModuleCode code = code_for_gpu(image, architecture);
    std::string patched = code.is_cubin ? cubin_with_exit_fences(code.bytes) : ptx_with_exit_fences(code.bytes);
    if (has_holds) patched = (code.is_cubin ? cubin_with_entry_holds : ptx_with_entry_holds)(std::move(patched));
    if (patched == code.bytes) return {};
    if (!code.is_cubin) patched += '\0';
    return image_like(code, std::move(patched));
}

}  // namespace gpudap::backend::probes
