#include <fmt/format.h>

#include "backend/labelled_text.hpp"
#include "backend/rocm/parts.hpp"
#include "backend/rocm/toolkit/toolkit.hpp"

namespace gpudap::backend {
namespace {

class RocmToolchain final : public Toolchain {
public:
    bool is_toolkit_source(std::string_view file) const override {
        return mentions_any(file, {"/include/hip/", "/lib/clang/", "/hipamd/", "/rocclr/", "/device-libs/"});
    }

    std::string_view debug_flag() const override { return "-g"; }

    std::string explain_missing_detail(std::string_view program, DebugDetail /*detail*/) const override {
        return fmt::format("No GPU code in {} was built from this file with -g. {}", program, hip_debug_flags);
    }

    std::string how_to_get_lines(std::string_view /*kernel*/) const override {
        return "build with -g for that, and with -O0 for variables too.";
    }
};

}  // namespace

std::unique_ptr<Toolchain> make_rocm_toolchain() {
    return std::make_unique<RocmToolchain>();
}

}  // namespace gpudap::backend
