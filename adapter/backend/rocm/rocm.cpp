#include "backend/rocm/rocm.hpp"

#include <memory>

#include "backend/rocm/parts.hpp"

namespace gpudap::backend {
namespace {

class RocmVendor final : public Vendor {
public:
    // rocgdb has had it since ROCm 5.4.
    std::string_view marker_command() const override { return "lane-info"; }

    Task<Backend> make_backend(link::Channel& channel) const override {
        const link::Reply catches = co_await ask_for_command(channel, hip_error_command);
        co_return make_rocm_backend(says_it_has(catches.record.results));
    }
};

}  // namespace

const Vendor& rocm_vendor() {
    static const RocmVendor vendor;
    return vendor;
}

Backend make_rocm_backend(bool catches_api_errors) {
    const auto waves = std::make_shared<Waves>();
    return Backend({make_rocm_threads(waves), make_rocm_residency(waves), make_rocm_memory(), make_rocm_storage(),
                    make_rocm_instructions(), make_rocm_stops(waves), make_rocm_messages(), make_rocm_locations(),
                    make_rocm_setup(catches_api_errors), make_rocm_toolchain()});
}

}  // namespace gpudap::backend
