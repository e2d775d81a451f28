// Which lanes and which operations raise an alarm in optimised code.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <limits>
#include <map>
#include <numeric>
#include <set>

#include "backend/labelled_text.hpp"
#include "base/words.hpp"
#include "probes/monitored_run.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"
#include "support/random.hpp"

namespace gpudap::test {
namespace {

const std::map<std::string, int> sizes_of_formats{{"double", 8}, {"float", 4}, {"half", 2}, {"bfloat", 2}};

class NumberRun {
public:
    explicit NumberRun(const std::string& file = "monitored.cu", const std::string& target = "sm_90",
                       const std::string& level = "-lineinfo",
                       std::uint32_t kinds = backend::monitoring::nans | backend::monitoring::infinities)
        : run_(compiled(file, {level, "-lineinfo", "-cubin", "-arch=" + target}), kinds) {}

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
            texts.push_back(fmt::format("{} {} {}{}{}", each.line.value_or(mi::SourceLine()).line, each.thread.x,
                                        each.description, each.library_line.empty() ? "" : " " + each.library_line,
                                        each.is_in_padding ? " in padding" : ""));
        return texts;
    }
    /// This gives the offset in the input that each alarm names, and the words after it.
    std::vector<std::string> sources_in(std::vector<std::string> alarms) const {
        constexpr std::string_view words = "from memory at ";
        for (std::string& alarm : alarms) {
            if (!contains(alarm, words)) continue;
            alarm.erase(0, alarm.find(words) + words.size());
            std::size_t digits = 0;
            const std::uint64_t address = std::stoull(alarm, &digits, 16);
            alarm.replace(0, digits, std::to_string(address - input_));
        }
        return alarms;
    }

private:
    MonitoredRun run_;
    std::uint64_t input_ = 0;
};

std::string alarm_at(const std::string& name, int thread, const std::string& operation,
                     const std::string& file = "monitored.cu") {
    return fmt::format("{} {} {}", mark(fixture("probes/" + file), name), thread, operation);
}

/// The result has a bit for each thread whose input the kernel `programmed` lets affect a store.
std::uint64_t sources_of_programmed(unsigned steps, unsigned stored) {
    std::array<std::uint64_t, 64> sources{};
    for (unsigned thread = 0; thread < 64; ++thread) sources.at(thread) = std::uint64_t{1} << thread;
    for (; steps != 0; steps /= 8) {
        const std::array before = sources;
        for (unsigned thread = 0; thread < 64; ++thread) {
            const std::uint64_t own = before.at(thread);
            const std::uint64_t partners = before.at(thread ^ (steps % 31));
            sources.at(thread) =
                std::array<std::uint64_t, 8>{
                    own, partners, before.at(63 - thread), own | partners, own, thread < steps % 61 ? own : 0, own, own}
                    .at(steps % 8);
        }
    }
    return std::reduce(sources.begin(), sources.begin() + stored, std::uint64_t{0}, std::bit_or());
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

TEST_CASE("monitors: a bad number that a limit or a function hides raises its alarm, unless the result is dropped") {
    const std::string target = GENERATE("sm_80", "sm_90", "sm_120");
    const bool is_ahead = GENERATE(false, true);
    NumberRun run("monitored.cu", target, is_ahead ? "-DAHEAD" : "-lineinfo");
    const auto check = [&](const std::string& kernel, float a, float b) {
        CAPTURE(target, is_ahead, kernel, a);
        CHECK(run.alarms_of(kernel, std::array{3.0F, 2.0F, 1.0F, 0.0F}, 1).empty());
        // No compiler runs a branch ahead of its guard, so there the source has asked for the value.
        const bool has_branch =
            backend::mentions_any(kernel, {"logarithm", "limited_power", "double_power", "angle", "error"});
        if (!is_ahead || !has_branch) CHECK(run.alarms_of(kernel, std::array{a, b, 0.0F, 0.0F}, 1).empty());
        const std::vector<std::string> alarms = run.alarms_of(kernel, std::array{a, b, 1.0F, 0.0F}, 1);
        REQUIRE(alarms.size() == 1);
        CHECK(alarms[0].starts_with(alarm_at(kernel, 0, "")));
    };
    for (const std::string way : {"plain", "saturated", "logarithm", "power", "compared"}) {
        check("limited_" + way, 0, std::numeric_limits<float>::infinity());
        check("limited_" + way, -3e30F, 3e30F);
    }
    for (const std::string way :
         {"quotient", "fast_quotient", "double_quotient", "root", "sigmoid", "fast_sigmoid", "power", "fast_power",
          "power_of_two", "double_power", "logarithm", "compared", "tangent", "fast_tangent", "angle", "error"})
        check("absorbed_" + way, -3e30F, 3e30F);
}

TEST_CASE("monitors: a mask counts even if it is computed after the operation") {
    NumberRun run;
    std::array<float, 32> numbers{};
    std::ranges::fill(std::span(numbers).first(20), 1);
    CHECK(run.alarms_of("masked_late", numbers, 32, 23).empty());
    CHECK(run.alarms_of("masked_late", numbers, 32, 24) == std::vector{alarm_at("masked_late", 20, "0 / 0")});
}

TEST_CASE(
    "monitors: a masked lane raises no alarm if its value takes a detour, and one that is stored names its maker") {
    NumberRun run("masked_detours.cu", GENERATE("sm_80", "sm_90", "sm_120"));
    for (const std::string kernel : {"mirrored", "mirrored_half", "shuffled", "summed", "looped", "largest"}) {
        for (const int thread : {0, 21, 40, 63}) {
            CAPTURE(kernel, thread);
            std::array<float, 64> numbers{};
            // The lower half of this number's bits is a NaN as a half.
            numbers.fill(std::bit_cast<float>(0x3f807fffU));
            numbers.at(thread) = 0;
            const int count = kernel == "summed" ? thread / 2 * 2 : thread;
            const std::vector alarms{alarm_at("infinity", thread, "1 / 0", "masked_detours.cu"),
                                     alarm_at("nan", thread, "inf * 0", "masked_detours.cu")};
            CHECK(run.alarms_of(kernel, numbers, 64, count).empty());
            CHECK(run.alarms_of(kernel, numbers, 64, count + 2) == alarms);
        }
    }
}

TEST_CASE("monitors: a hidden NaN of padding raises an alarm only if it affects a store, and one of data comes first") {
    NumberRun run("masked_detours.cu", GENERATE("sm_80", "sm_90", "sm_120"));
    const auto alarms_in = [](int thread, const std::string& manner) {
        return std::vector{alarm_at("padded", thread, "1 / 0" + manner, "masked_detours.cu"),
                           alarm_at("padded", thread, "inf * 0" + manner, "masked_detours.cu")};
    };
    for (const std::string kernel :
         {"maximum", "choice", "sum", "integer", "swap", "mirror", "bytes", "rounds", "border"}) {
        for (const int count : {1, 40, 63}) {
            CAPTURE(kernel, count);
            std::array<float, 64> numbers{};
            numbers.fill(1);
            const bool shares_pair_with_data = is_one_of(kernel, {"maximum", "choice", "sum"}) && count % 2 == 1;
            CHECK(run.alarms_of("padded_" + kernel, numbers, 64, count) == (shares_pair_with_data || kernel == "border"
                                                                                ? alarms_in(count, " in padding")
                                                                                : std::vector<std::string>()));
            numbers.at(count - 1) = 0;
            CHECK(run.alarms_of("padded_" + kernel, numbers, 64, count) == alarms_in(count - 1, ""));
        }
    }
}

TEST_CASE("monitors: a hidden NaN raises its alarm across branches that a trace cannot follow") {
    NumberRun run("masked_detours.cu", GENERATE("sm_80", "sm_90", "sm_120"));
    std::array<float, 64> numbers{};
    numbers.fill(1);
    CHECK(run.alarms_of("padded_power", numbers, 64, 40).empty());
    numbers[5] = 0;
    // The infinity and the NaN that comes of it have one each.
    const std::vector<std::string> alarms = run.alarms_of("padded_power", numbers, 64, 40);
    CHECK(alarms.size() == 2);
    for (const std::string& alarm : alarms) CHECK(alarm.starts_with(alarm_at("padded", 5, "", "masked_detours.cu")));
    CHECK(run.alarms_of("stored_while_loaded", numbers, 64, 63 - 5) ==
          std::vector{alarm_at("infinity", 5, "1 / 0", "masked_detours.cu"),
                      alarm_at("nan", 5, "inf * 0", "masked_detours.cu")});
}

TEST_CASE("monitors: after any detours, the alarm is that of a thread whose NaN has affected a store") {
    NumberRun run("masked_detours.cu", GENERATE("sm_80", "sm_90", "sm_120"), "-lineinfo", backend::monitoring::nans);
    Random random(21);
    std::set<bool> outcomes;
    for (int round = 0; round < 40; ++round) {
        std::array<float, 64> numbers{};
        numbers.fill(1);
        for (int zeros = 0; zeros < 3; ++zeros) numbers.at(1 + random.below(63)) = 0;
        const auto steps = static_cast<unsigned>(random.below(1U << 21));
        const auto stored = static_cast<unsigned>(random.below(33));
        CAPTURE(numbers, steps, stored);
        const std::uint64_t sources = sources_of_programmed(steps, stored);
        std::set<std::string> possible;
        for (int thread = 0; thread < 64; ++thread) {
            if (numbers.at(thread) == 0 && (sources >> thread) % 2 == 1)
                possible.insert(alarm_at("nan", thread, "", "masked_detours.cu"));
        }
        outcomes.insert(possible.empty());
        const std::vector<std::string> alarms =
            run.alarms_of("programmed", numbers, 64, static_cast<int>((steps * 512) + stored));
        REQUIRE(alarms.size() == (possible.empty() ? 0 : 1));
        for (const std::string& alarm : alarms) CHECK(possible.contains(alarm));
    }
    CHECK(outcomes.size() == 2);
}

TEST_CASE("monitors: a NaN that Triton's own sum makes is shown at the user's line that has computed its terms") {
    NumberRun run("masked_detours.cu");
    // The first pair meets in a shuffle, and only thread 1's sum is read again. The second meets in shared memory.
    for (const int other : {1, 63}) {
        std::array<float, 64> numbers{std::numeric_limits<float>::infinity()};
        numbers.at(other) = -numbers[0];
        CHECK(run.alarms_of("library_sum", numbers, 64, 1) ==
              std::vector{alarm_at("term", other == 1 ? 1 : 0,
                                   other == 1 ? "-inf + inf standard.py:263" : "inf + -inf standard.py:265",
                                   "masked_detours.cu")});
    }
}

TEST_CASE("monitors: a kernel with such detours raises the alarms of bad numbers that no store shows") {
    NumberRun run("masked_detours.cu");
    std::array<float, 64> numbers{};
    numbers.fill(1);
    numbers[41] = 3e30F;
    CHECK(run.alarms_of("inverted", numbers, 64, 64) ==
          std::vector{alarm_at("square", 41, "3e+30 * 3e+30", "masked_detours.cu")});
    numbers[41] = 0;
    CHECK(run.alarms_of("decided", numbers, 64, 64) == std::vector{alarm_at("decided", 41, "", "masked_detours.cu")});
    numbers[41] = std::numeric_limits<float>::infinity();
    CHECK(run.alarms_of("added", numbers, 64, 64) ==
          std::vector{alarm_at("added", 41, "the atomic sum inf + -inf", "masked_detours.cu")});
}

TEST_CASE("monitors: a NaN in a vector's padding raises no alarm, and one that is used is shown with its address") {
    const std::string target = GENERATE("sm_80", "sm_90", "sm_120");
    const std::string level = GENERATE("-G", "-lineinfo");
    NumberRun run("padded_loads.cu", target, level);
    for (const std::string way : {"skip", "pick", "compute_ahead", "compare", "accumulate"}) {
        for (const auto& [format, size] : sizes_of_formats) {
            for (int first_nan = 0; first_nan < 16 / size; ++first_nan) {
                const std::string kernel = fmt::format("{}_{}", way, format);
                CAPTURE(target, level, kernel, first_nan);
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

TEST_CASE("monitors: so it is after any number of loads") {
    NumberRun run("padded_loads.cu", "sm_90", GENERATE("-G", "-lineinfo"));
    for (const int first_nan : {0, 1, 130, 199}) {
        CAPTURE(first_nan);
        std::array<float, 200> numbers{};
        numbers.at(first_nan) = numbers.back() = std::numeric_limits<float>::quiet_NaN();
        // With -G, only its bits tell this one from the other.
        if (first_nan < 199) numbers.back() = std::bit_cast<float>(0x7fd00000U);
        CHECK(run.alarms_of("many_loads", numbers, 1, first_nan).empty());
        CHECK(run.sources_in(run.alarms_of("many_loads", numbers, 1, first_nan + 1)) ==
              std::vector{std::to_string(4 * first_nan)});
    }
}

TEST_CASE("monitors: with -G, a loaded NaN keeps its address through copies, calls and conversions") {
    NumberRun run("copied_loads.cu", GENERATE("sm_80", "sm_90", "sm_120"), "-G");
    const std::map<std::string, std::uint64_t> nans{
        {"double", 0xfff8000000000000}, {"float", 0x7fc00000}, {"half", 0xfe00}, {"bfloat", 0x7fc0}};
    for (const std::string way : {"sum", "negated", "compared", "largest", "truncated", "widened"}) {
        for (const auto& [format, size] : sizes_of_formats) {
            for (int index = 0; index < 16 / size; ++index) {
                const std::string kernel = fmt::format("{}_{}", way, format);
                CAPTURE(kernel, index);
                std::array<char, 16> bytes{};
                bytes_of(nans.at(format)).copy(&bytes.at(std::size_t{1} * index * size), size);
                CHECK(run.alarms_of(kernel, bytes, 1, (index + 1) % (16 / size)).empty());
                CHECK(run.sources_in(run.alarms_of(kernel, bytes, 1, index)) ==
                      std::vector{std::to_string(index * size)});
            }
        }
    }
    std::array<float, 4> numbers{0, std::numeric_limits<float>::quiet_NaN()};
    CHECK(run.sources_in(run.alarms_of("copy_floats", numbers, 1)) == std::vector<std::string>{"4"});
    CHECK(run.sources_in(run.alarms_of("saturated", numbers, 1)) == std::vector<std::string>{"4"});
    CHECK(run.alarms_of("copy_integers", std::array{-1, -1, 0x7fc00000, 0x7e00}, 1).empty());
    numbers[3] = numbers[1];
    CHECK(run.sources_in(run.alarms_of("sum_float", numbers, 1, 3)) ==
          std::vector<std::string>{"4 (or from another NaN that the thread has loaded)"});
}

TEST_CASE("monitors: a division of halves is shown as a division") {
    NumberRun run("monitored.cu", "sm_90", GENERATE("-lineinfo", "-G"));
    const auto explanations_of = [&](std::uint16_t dividend) {
        std::vector<std::string> alarms = run.alarms_of("half_ratio", std::array<std::uint16_t, 2>{dividend, 0}, 1);
        for (std::string& each : alarms) each.erase(0, each.find(" 0 ") + 3);
        return alarms;
    };
    CHECK(explanations_of(0) == std::vector<std::string>{"0 / 0"});
    CHECK(explanations_of(0x4200) == std::vector<std::string>{"3 / 0"});
    CHECK(explanations_of(0x7c00).empty());
}

TEST_CASE("monitors: an operation that the assembler has dropped as a repeat has the line that takes its result") {
    CHECK(NumberRun().alarms_of("repeated", std::array<std::uint16_t, 2>{0, 0x7c00}, 1) ==
          std::vector{alarm_at("first_of_two", 0, "0 * inf"), alarm_at("second_of_two", 0, "0 * inf")});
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
