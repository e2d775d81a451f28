#include "backend/built_ins.hpp"
#include "backend/rocm/parts.hpp"

namespace gpudap::backend {
namespace {

class RocmLocations final : public Locations {
public:
    bool binds_in_kernels() const override { return true; }
    bool may_stop_astray(std::string_view /*file*/) const override { return true; }

    bool is_settled(const mi::BreakpointLocation& location, std::optional<int> asked_line,
                    bool /*program_started*/) const override {
        return !has_slid(location, asked_line) && !(asked_line && names_launch_stub(location.function));
    }

    std::string stand_in_for(const std::string& condition) const override {
        const std::string replaced = with_built_ins(condition, {}, {});
        return replaced != condition ? replaced : "";
    }
};

}  // namespace

std::unique_ptr<Locations> make_rocm_locations() {
    return std::make_unique<RocmLocations>();
}

}  // namespace gpudap::backend
