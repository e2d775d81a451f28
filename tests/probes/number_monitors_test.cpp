// Which lanes and which operations raise an alarm in optimised code.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>
#include <map>

#include "probes/monitored_run.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace gpudap::test {
namespace {

class NumberRun {
public:
    explicit NumberRun(const std::string& file = "monitored.cu", const std::string& target = "sm_90")
        : run_(compiled(file, {"-lineinfo", "-cubin", "-arch=" + target}),
               backend::monitoring::nans | backend::monitoring::infinities) {}

    std::uint64_t input() const { return input_; }
    /// Each alarm is given as its line, its thread and its operation.
    template <typename Numbers>
    std::vector<std::string> alarms_of(const std::string& kernel, const Numbers& numbers, std::uint32_t threads,
                                       int count = 0) {
        PtxMemory& memory = run_.gpu().memory();
        input_ = memory.allocate(bytes_of(numbers));
        const std::vector<backend::Alarm> alarms = run_.alarms_of(
            {.kernel = kernel,
             .block = {threads, 1, 1},
             .arguments = {bytes_of(input_), bytes_of(memory.allocate(std::string(256, '\0'))), bytes_of(count)}});
        std::vector<std::string> texts;
        texts.reserve(alarms.size());
        for (const backend::Alarm& each : alarms)
            texts.push_back(
                fmt::format("{} {} {}", each.line.value_or(mi::SourceLine()).line, each.thread.x, each.description));
        return texts;
    }

private:
    MonitoredRun run_;
    std::uint64_t input_ = 0;
};

std::string alarm_at(const std::string& name, int thread, const std::string& operation) {
    return fmt::format("{} {} {}", mark(fixture("probes/monitored.cu"), name), thread, operation);
}

}  // namespace

TEST_CASE("monitors: a lane whose stores are masked off raises no alarm, and one whose value gets out does") {
    NumberRun run;
    std::array<float, 64> numbers{};
    numbers.fill(1);
    numbers[20] = 0;
    CHECK(run.alarms_of("masked", numbers, 32, 20).empty());
    CHECK(run.alarms_of("masked", numbers, 32, 21) ==
          std::vector{alarm_at("masked_logarithm", 20, ""), alarm_at("masked_product", 20, "0 * -inf")});
    numbers[32 + 25] = 0;
    CHECK(run.alarms_of("masked", numbers, 32, 20) == std::vector{alarm_at("unmasked", 25, "0 / 0")});
}

TEST_CASE("monitors: nor does a lane that has loaded nothing, wherever in the text its masked store stands") {
    NumberRun run;
    std::array<float, 32> numbers{};
    std::ranges::fill(std::span(numbers).first(20), 1);
    CHECK(run.alarms_of("masked_out_of_order", numbers, 32, 20).empty());
    CHECK(run.alarms_of("masked_out_of_order", numbers, 32, 21) == std::vector{alarm_at("out_of_order", 20, "1 / 0")});
}

TEST_CASE("monitors: a mask counts even if it is computed after the operation") {
    NumberRun run;
    std::array<float, 32> numbers{};
    std::ranges::fill(std::span(numbers).first(20), 1);
    CHECK(run.alarms_of("masked_late", numbers, 32, 23).empty());
    CHECK(run.alarms_of("masked_late", numbers, 32, 24) == std::vector{alarm_at("masked_late", 20, "0 / 0")});
}

TEST_CASE("monitors: a NaN in a vector's padding raises no alarm, and one that is used is shown with its address") {
    const std::string target = GENERATE("sm_80", "sm_90", "sm_120");
    NumberRun run("padded_loads.cu", target);
    const std::map<std::string, int> sizes{{"double", 8}, {"float", 4}, {"half", 2}, {"bfloat", 2}};
    for (const std::string way : {"skip", "pick", "compute_ahead", "compare", "accumulate"}) {
        for (const auto& [format, size] : sizes) {
            for (int first_nan = 0; first_nan < 16 / size; ++first_nan) {
                const std::string kernel = fmt::format("{}_{}", way, format);
                CAPTURE(target, kernel, first_nan);
                // Bits that are all set are a NaN in any format.
                std::array<char, 16> bytes{};
                std::fill(bytes.begin() + (std::ptrdiff_t{first_nan} * size), bytes.end(), '\xff');
                CHECK(run.alarms_of(kernel, bytes, 1, first_nan).empty());
                const std::vector<std::string> alarms = run.alarms_of(kernel, bytes, 1, first_nan + 1);
                CHECK(alarms.size() == 1);
                CHECK_THAT(
                    fmt::format("{}", fmt::join(alarms, "")),
                    has(fmt::format(" from memory at {:#x}", run.input() + (std::uint64_t{1} * first_nan * size))));
            }
        }
    }
}

TEST_CASE("monitors: each of the operations that share a branch is shown with its own operands") {
    NumberRun run;
    for (int large = 0; large < 20; ++large) {
        CAPTURE(large);
        std::array<float, 21> numbers{};
        numbers.fill(1);
        numbers.at(large) = static_cast<float>(large + 2);
        numbers.back() = 3e38F;
        CHECK(run.alarms_of("unrolled", numbers, 1) ==
              std::vector{alarm_at("unrolled", 0, fmt::format("{} * 3e+38", large + 2))});
        numbers.at(large) = 0;
        numbers.back() = std::numeric_limits<float>::infinity();
        CHECK(run.alarms_of("unrolled", numbers, 1) == std::vector{alarm_at("unrolled", 0, "0 * inf")});
    }
}

}  // namespace gpudap::test
