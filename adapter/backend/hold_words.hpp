#pragma once

#include <array>
#include <cstdint>

namespace gpudap::backend {

/// These words belong to one launch, and tell its entry hold which blocks are to wait: the first, and all after it.
struct HoldWords {
    static constexpr std::uint32_t key_that_holds = 0x686f6c64;

    std::uint32_t key = 0;
    /// This is the address of the words themselves, with its low half first.
    std::array<std::uint32_t, 2> address{};
    std::uint32_t first_x = ~0U;
    /// Both of these coordinates fit in 16 bits, and z is the upper one.
    std::uint32_t first_z_and_y = ~0U;
};

}  // namespace gpudap::backend
