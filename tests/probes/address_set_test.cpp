#include <memory>

#include "backend/cuda/helper/address_ranges.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace gpudap::test {

TEST_CASE("helper: the set of freed addresses holds just what was added and not removed, in as few ranges as can be") {
    using backend::helper::AddressRange;
    const auto set = std::make_unique<backend::helper::AddressSet>();
    std::string expected(300, '.');
    Random random(16);
    for (int round = 0; round < 3000; ++round) {
        const AddressRange range{1 + random.below(250), 1 + random.below(round % 7 == 0 ? 40 : 5)};
        const bool is_freed = random.below(2) == 0;
        if (is_freed) set->add(range);
        if (!is_freed) set->remove(range);
        expected.replace(range.start, range.size, range.size, is_freed ? 'f' : '.');

        std::string held(expected.size(), '.');
        for (const AddressRange each : *set) {
            REQUIRE(held.substr(each.start - 1, each.size + 2).find('f') == std::string::npos);
            held.replace(each.start, each.size, each.size, 'f');
        }
        REQUIRE(held == expected);
    }
}

}  // namespace gpudap::test
