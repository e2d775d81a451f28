#include "backend/rocm/amdgcn.hpp"
#include "backend/rocm/parts.hpp"
#include "mi/text.hpp"

namespace gpudap::backend {
namespace {

bool is_register_of(std::string_view name, char file) {
    return name.starts_with(file) && mi::to_number<int>(name.substr(1)).has_value();
}

class RocmInstructions final : public Instructions {
public:
    std::uint64_t instruction_size() const override { return 4; }
    bool sizes_vary() const override { return true; }

    Flow flow_of(std::string_view instruction) const override { return flow_of_amdgcn(instruction); }

    std::optional<Access> access_of(std::string_view instruction) const override {
        return access_of_amdgcn(instruction);
    }

    Operation operation_of(std::string_view instruction) const override { return operation_of_amdgcn(instruction); }

    std::string_view register_group(std::string_view name) const override {
        if (name.empty()) return {};
        if (is_register_of(name, 'v') || is_register_of(name, 'a')) return "Vector (this lane)";
        return is_register_of(name, 's') ? "Scalar" : "Special";
    }

    std::string register_expression(const std::string& name) const override {
        return "$" + name + (is_register_of(name, 'v') || is_register_of(name, 'a') ? "[$_lane]" : "");
    }
};

}  // namespace

std::unique_ptr<Instructions> make_rocm_instructions() {
    return std::make_unique<RocmInstructions>();
}

}  // namespace gpudap::backend
