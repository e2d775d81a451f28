// Seeded input for property tests.
#pragma once

#include <cstddef>
#include <random>
#include <string>
#include <string_view>

namespace gpudap::test {

class Random {
public:
    explicit Random(unsigned seed) : engine_(seed) {}

    /// From 0 to `limit` - 1. Not a distribution, since those differ between standard libraries.
    std::size_t below(std::size_t limit) { return engine_() % limit; }

    template <typename Range>
    const auto& one_of(const Range& choices) {
        return choices[below(std::size(choices))];
    }

    /// Any bytes but NUL, and often those that quoting must deal with.
    std::string text(std::size_t longest = 12) {
        constexpr std::string_view awkward = "\"'\\\n\r\t {}[],=-07$`";
        std::string result;
        for (std::size_t size = below(longest + 1); size > 0; --size) {
            result += below(2) == 0 ? awkward[below(awkward.size())] : static_cast<char>(1 + below(255));
        }
        return result;
    }

private:
    std::mt19937 engine_;
};

}  // namespace gpudap::test
