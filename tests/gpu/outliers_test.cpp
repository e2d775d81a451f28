#include "gpu/diagnosis/faults/outliers.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace gpudap::test {

TEST_CASE("outliers: a few wild values are found, and an even spread has none") {
    Random random(9);
    for (int round = 0; round < 100; ++round) {
        const gpu::Wide start = random.below(1U << 30);
        const gpu::Wide stride = random.below(5000);
        gpu::LaneValues values;
        for (std::uint64_t lane = 0; lane < 32; ++lane) values[lane] = start + (stride * lane);
        CHECK(gpu::find_outliers(values).threads.empty());

        gpu::IndexSet wild;
        for (std::size_t count = 1 + random.below(5); count > 0; --count) {
            const std::uint64_t lane = random.below(32);
            values[lane] = (round % 2 == 0 ? 1 : -1) * ((gpu::Wide{1} << 40) + lane);
            wild.add(lane);
        }
        CHECK(gpu::find_outliers(values).threads == wild);
    }
}

}  // namespace gpudap::test
