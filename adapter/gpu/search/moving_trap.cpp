#include "gpu/search/moving_trap.hpp"

#include <algorithm>

namespace gpudap::gpu {

void MovingTrap::catch_new_blocks(const FunctionFlow& kernel, std::uint64_t line) {
    const std::vector<std::uint64_t> opening = kernel.opening_before(line);
    const auto present = std::ranges::find_first_of(opening, addresses_);
    return_to_line();
    if (!opening.empty()) addresses_ = {present != opening.begin() ? present[-1] : opening.back()};
}

void MovingTrap::stay_and_catch_new_blocks(const FunctionFlow& kernel, std::uint64_t line) {
    catch_new_blocks(kernel, line);
    if (addresses_.empty()) return;
    addresses_.insert(line);
    stays_for_ = &kernel;
}

}  // namespace gpudap::gpu
