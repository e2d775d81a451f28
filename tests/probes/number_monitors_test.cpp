// Which lanes and which operations raise an alarm in optimised code.
#include <fmt/format.h>

#include <limits>

#include "probes/monitored_run.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace gpudap::test {
namespace {

class NumberRun {
public:
    /// Each alarm is given as its line, its thread and its operation.
    template <typename Numbers>
    std::vector<std::string> alarms_of(const std::string& kernel, const Numbers& numbers, std::uint32_t threads,
                                       int count = 0) {
        PtxMemory& memory = run_.gpu().memory();
        const std::vector<backend::Alarm> alarms =
            run_.alarms_of({.kernel = kernel,
                            .block = {threads, 1, 1},
                            .arguments = {bytes_of(memory.allocate(bytes_of(numbers))),
                                          bytes_of(memory.allocate(std::string(256, '\0'))), bytes_of(count)}});
        std::vector<std::string> texts;
        texts.reserve(alarms.size());
        for (const backend::Alarm& each : alarms)
            texts.push_back(
                fmt::format("{} {} {}", each.line.value_or(mi::SourceLine()).line, each.thread.x, each.description));
        return texts;
    }

private:
    MonitoredRun run_{compiled("monitored.cu", {"-lineinfo", "-cubin", "-arch=sm_90"}),
                      backend::monitoring::nans | backend::monitoring::infinities};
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
