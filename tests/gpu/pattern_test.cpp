#include "gpu/views/pattern.hpp"

#include <functional>
#include <iomanip>
#include <random>
#include <set>
#include <sstream>

#include "gpu/threads/geometry.hpp"
#include "support/catch.hpp"

namespace gpudap::test {
namespace {

using Kind = gpu::Pattern::Kind;

gpu::Pattern pattern_of(backend::Dim3 shape, const std::function<std::string(backend::Dim3, std::uint64_t)>& value) {
    std::vector<gpu::Sample> samples;
    samples.reserve(gpu::volume(shape));
    for (std::uint64_t flat = 0; flat < gpu::volume(shape); ++flat)
        samples.push_back({gpu::unflatten(flat, shape), value(gpu::unflatten(flat, shape), flat)});
    return gpu::find_pattern(samples, shape);
}

gpu::Pattern pattern_of(const std::vector<std::string>& values) {
    return pattern_of({static_cast<std::uint32_t>(values.size()), 1, 1},
                      [&values](backend::Dim3, std::uint64_t flat) { return values[flat]; });
}

}  // namespace

TEST_CASE("pattern: any linear function is found, with exactly the thread that breaks it") {
    std::mt19937 random(11);
    const std::array<backend::Dim3, 4> shapes{{{32, 1, 1}, {16, 16, 1}, {5, 4, 2}, {1024, 1, 1}}};
    for (int round = 0; round < 200; ++round) {
        const backend::Dim3 shape = shapes.at(random() % shapes.size());
        const std::int64_t start = static_cast<std::int64_t>(random()) << (random() % 28);
        const auto step = [&random] { return static_cast<std::int64_t>(random() % 2001) - 1000; };
        const std::array<std::int64_t, 3> steps{step() | 1, shape.y > 1 ? step() : 0, shape.z > 1 ? step() : 0};
        const std::uint64_t culprit = random() % gpu::volume(shape);
        const gpu::Pattern pattern = pattern_of(shape, [&](backend::Dim3 at, std::uint64_t flat) {
            return std::to_string(start + (steps[0] * at.x) + (steps[1] * at.y) + (steps[2] * at.z) +
                                  (flat == culprit ? 1 : 0));
        });
        INFO(round << ": " << pattern.text);
        REQUIRE(pattern.kind == Kind::linear);
        CHECK(pattern.coefficients[0] == static_cast<long double>(start));
        CHECK(pattern.outliers.size() == 1);
        CHECK(pattern.outliers.contains(culprit));
    }
}

TEST_CASE("pattern: rounding makes no outliers of floats") {
    const gpu::Pattern pattern = pattern_of({1024, 1, 1}, [](backend::Dim3 at, std::uint64_t) {
        std::ostringstream text;
        text << std::setprecision(9) << 3.0F - (0.1F * static_cast<float>(at.x));
        return text.str();
    });
    CHECK(pattern.text == "3 - 0.1 * threadIdx.x");
    CHECK(pattern.outliers.empty());
}

TEST_CASE("pattern: equal values, ranges, text, NaNs and infinities") {
    const gpu::Pattern equal = pattern_of({"7", "7", "nan(0x400000)", "7", "-inf", "7", "8", "-nan(0x1)"});
    CHECK((equal.kind == Kind::equal && equal.text == "7"));
    CHECK(equal.outliers.describe("thread", {8, 1, 1}) == "thread 6");
    CHECK(equal.nans.describe("thread", {8, 1, 1}) == "threads 2, 7");
    CHECK(equal.infinities.contains(4));
    const gpu::Pattern range = pattern_of({"5", "1", "9", "2", "1000", "7", "3", "8"});
    CHECK(range.text == "1 to 9");
    CHECK(range.outliers.contains(4));
    CHECK(pattern_of({"0", "1", "0", "1"}).text == "0 to 1");
    CHECK(pattern_of({"true", "false", "true", "false"}).kind == Kind::mixed);
    CHECK(pattern_of({"65 'A'", "66 'B'", "67 'C'"}).text == "65 + threadIdx.x");
    CHECK(pattern_of({"inf"}).kind == Kind::none);
}

TEST_CASE("index set: it holds what was added, in any order") {
    std::mt19937 random(5);
    for (int round = 0; round < 100; ++round) {
        gpu::IndexSet set;
        std::set<std::uint64_t> expected;
        for (int count = 0; count < 12; ++count) {
            const std::uint64_t first = random() % 60;
            const std::uint64_t last = first + (random() % 4);
            set.add(first, last);
            for (std::uint64_t index = first; index <= last; ++index) expected.insert(index);
        }
        CHECK(set.size() == expected.size());
        for (std::uint64_t index = 0; index < 70; ++index) REQUIRE(set.contains(index) == expected.contains(index));
    }
}

TEST_CASE("index set: it is written compactly") {
    gpu::IndexSet odd;
    for (std::uint64_t index = 1; index < 32; index += 2) odd.add(index);
    odd.add(40, 49);
    CHECK(odd.describe("lane", {64, 1, 1}) == "lanes 1, 3, ..., 31, 40-49");
    gpu::IndexSet rows;
    rows.add(5, 14);
    CHECK(rows.describe("thread", {5, 4, 2}) == "threads (0,1,0)-(4,2,0)");
    CHECK(count_of(1234567, "thread") == "1,234,567 threads");
}

}  // namespace gpudap::test
