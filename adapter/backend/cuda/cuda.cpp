#include "backend/cuda/cuda.hpp"

#include "backend/cuda/parts.hpp"

namespace gpudap::backend {
namespace {

class CudaVendor final : public Vendor {
public:
    std::string_view marker_command() const override { return "cuda-focus-switch"; }
    Task<Backend> make_backend(link::Channel& /*channel*/) const override { co_return make_cuda_backend(); }
    std::string_view server_name() const override { return "cuda-gdbserver"; }

    // HIP has taken over the names of the half types.
    std::optional<Float16> float16_format_of(std::string_view type) const override {
        if (type.starts_with("__")) type.remove_prefix(2);
        if (type.ends_with('2')) type.remove_suffix(1);
        if (type == "half") return Float16::half;
        if (type == "nv_bfloat16") return Float16::bfloat;
        return std::nullopt;
    }
};

}  // namespace

const Vendor& cuda_vendor() {
    static const CudaVendor vendor;
    return vendor;
}

Backend make_cuda_backend() {
    return Backend({make_cuda_threads(), make_cuda_residency(), make_cuda_memory(), make_cuda_storage(),
                    make_cuda_instructions(), make_cuda_stops(), make_cuda_messages(), make_cuda_locations(),
                    make_cuda_setup(), make_cuda_toolchain()});
}

}  // namespace gpudap::backend
