#include "gpu/search/start_order.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace gpudap::test {

using backend::Dim3;

TEST_CASE("start order: the blocks of a cluster start together, and clusters in the order of the grid") {
    const gpu::StartOrder order({4, 4, 1}, {2, 2, 1});
    CHECK(order.block_at(2) == Dim3{0, 1, 0});
    CHECK(order.block_at(4) == Dim3{2, 0, 0});
    CHECK(order.turn_of({0, 2, 0}) == 8);

    Random random(18);
    const auto small = [&random] { return static_cast<std::uint32_t>(1 + random.below(3)); };
    for (int round = 0; round < 200; ++round) {
        const Dim3 cluster{small(), small(), small()};
        const Dim3 grid{cluster.x * small(), cluster.y * small(), cluster.z * small()};
        const gpu::StartOrder each(grid, cluster);
        for (std::uint64_t turn = 0; turn < backend::volume(grid); ++turn) {
            REQUIRE(backend::is_inside(each.block_at(turn), grid));
            REQUIRE(each.turn_of(each.block_at(turn)) == turn);
            if (each.is_that_of_grid()) REQUIRE(backend::flatten(each.block_at(turn), grid) == turn);
        }
    }
}

}  // namespace gpudap::test
