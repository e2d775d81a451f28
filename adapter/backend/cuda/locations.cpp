#include <algorithm>
#include <array>

#include "backend/cuda/parts.hpp"

namespace gpudap::backend {
namespace {

/// No running program has code below this. While a module loads, its locations show as offsets from zero.
constexpr std::uint64_t lowest_code_address = 0x400000;

bool is_host_only_source(std::string_view file) {
    constexpr std::array<std::string_view, 4> extensions{".c", ".cc", ".cpp", ".cxx"};
    return std::ranges::any_of(extensions, [file](std::string_view extension) { return file.ends_with(extension); });
}

class CudaLocations final : public Locations {
public:
    bool binds_in_kernels() const override { return true; }
    // cuda-gdb disables a location in a kernel's stub, but an optimised program may have none, and the line slides on.
    bool may_stop_astray(std::string_view file) const override { return !is_host_only_source(file); }
    // A location that stands in for a kernel's never runs, so a hit shows that it is real.
    bool may_be_parked(const mi::Breakpoint& breakpoint) const override { return breakpoint.hits == 0; }

    bool is_settled(const mi::BreakpointLocation& location, std::optional<int> asked_line,
                    bool program_started) const override {
        if (program_started && location.address.value_or(0) < lowest_code_address) return false;
        // nvcc gives each device function an empty twin on the host, and a line inside the function slides to that.
        return !has_slid(location, asked_line) || (location.source && is_host_only_source(location.source->file));
    }
};

}  // namespace

std::unique_ptr<Locations> make_cuda_locations() {
    return std::make_unique<CudaLocations>();
}

}  // namespace gpudap::backend
