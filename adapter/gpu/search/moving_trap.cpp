#include "gpu/search/moving_trap.hpp"

#include <algorithm>

namespace gpudap::gpu {

void MovingTrap::catch_new_blocks(const FunctionFlow& kernel, std::uint64_t line) {
    const std::vector<std::uint64_t> opening = kernel.opening_before(line);
    const auto present = std::ranges::find_first_of(opening, addresses_);
    if (opening.empty()) {
        return_to_line();
    } else {
        addresses_ = {present != opening.begin() ? present[-1] : opening.back()};
    }
}

}  // namespace gpudap::gpu
