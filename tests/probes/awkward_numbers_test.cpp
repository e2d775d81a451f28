// A line stops only once on a GPU, so one argument that stops would hide another that does not. The interpreter tries
// each by itself, and also runs the PTX of GPUs that are not at hand.
#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "backend/cuda/probes/code/cubin.hpp"
#include "backend/cuda/probes/code/module_image.hpp"
#include "backend/labelled_text.hpp"
#include "base/words.hpp"
#include "probes/monitored_run.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"
#include "support/random.hpp"

namespace gpudap::test {
namespace {

using Cause = backend::Alarm::Cause;
constexpr double infinity = std::numeric_limits<double>::infinity();

struct MathsCall {
    std::string kernel;
    double x = 0;
    double y = 0;

    bool is_of_floats() const { return !contains(kernel, "double_"); }
    bool is_finite() const { return std::isfinite(x) && std::isfinite(y); }
    std::string describe() const { return fmt::format("{} of {} and {}", kernel, x, y); }
};

struct CallOutcome {
    double result = 0;
    std::vector<backend::Alarm> alarms;

    bool has(Cause cause) const { return std::ranges::count(alarms, cause, &backend::Alarm::cause) > 0; }
};

/// This is a build of awkward.cu, or of a file whose kernels are called as its are.
class AwkwardKernels {
public:
    explicit AwkwardKernels(const KernelBuild& build, const std::string& file = "../samples/awkward.cu")
        : build_(build.describe()),
          cubin_(probes::code_for_gpu(compiled(file, build.options(), build.nvcc), build.architecture).bytes),
          run_(compiled(file, build.options(), build.nvcc), backend::monitoring::nans | backend::monitoring::infinities,
               build.architecture) {}

    const std::string& describe() const { return build_; }
    std::uint64_t input() const { return in_; }

    /// The calls take each of the first numbers, and those with two arguments take each of the second ones with it.
    std::vector<MathsCall> calls(const std::vector<double>& first, const std::vector<double>& second) const {
        std::vector<MathsCall> all;
        const probes::Cubin cubin(cubin_);
        for (const probes::Cubin::Symbol& symbol : cubin.symbols()) {
            if (!symbol.is_kernel) continue;
            const bool takes_two = backend::mentions_any(symbol.name, {"atan2", "fdim", "fmod", "hypot", "nextafter",
                                                                       "_pow", "remainder", "quotient", "product"});
            for (const double x : first) {
                for (const double y : takes_two ? second : std::vector{0.0})
                    all.push_back({std::string(symbol.name), x, y});
            }
        }
        const auto fits = [](double each) {
            return !std::isfinite(each) || each == 0 || (std::abs(each) > 1e-45 && std::abs(each) < 3.4e38);
        };
        std::erase_if(all,
                      [&](const MathsCall& each) { return each.is_of_floats() && (!fits(each.x) || !fits(each.y)); });
        return all;
    }

    CallOutcome outcome_of(const MathsCall& call) {
        return call.is_of_floats() ? outcome_as<float>(call) : outcome_as<double>(call);
    }

private:
    // Of the two threads, only the second computes. It has the first number as `x` and the other as `y`.
    template <typename Real>
    CallOutcome outcome_as(const MathsCall& call) {
        PtxMemory& memory = run_.gpu().memory();
        memory.allocation(in_) = bytes_of(std::array{static_cast<Real>(call.x), static_cast<Real>(call.y)});
        std::vector<backend::Alarm> alarms =
            run_.alarms_of({.kernel = call.kernel,
                            .block = {2, 1, 1},
                            .arguments = {bytes_of(in_), bytes_of(wanted_), bytes_of(out_)}});
        return {probes::record_at<Real>(memory.allocation(out_), sizeof(Real)), std::move(alarms)};
    }

    std::string build_;
    std::string cubin_;
    MonitoredRun run_;
    std::uint64_t in_ = run_.gpu().memory().allocate(std::string(16, '\0'));
    std::uint64_t wanted_ = run_.gpu().memory().allocate({'\0', '\1'});
    std::uint64_t out_ = run_.gpu().memory().allocate(std::string(16, '\0'));
};

double checked_result_of(AwkwardKernels& kernels, const MathsCall& call) {
    const CallOutcome outcome = kernels.outcome_of(call);
    INFO(kernels.describe() << ": " << call.describe() << " is " << outcome.result);
    CHECK(outcome.has(Cause::made_nan) == std::isnan(outcome.result));
    CHECK(outcome.has(Cause::made_infinity) == (std::isinf(outcome.result) && call.is_finite()));
    if (!std::isnan(outcome.result)) CHECK_FALSE(outcome.has(Cause::met_nan));
    return outcome.result;
}

void check_alarms(AwkwardKernels& kernels, const std::vector<MathsCall>& calls) {
    for (const MathsCall& call : calls) checked_result_of(kernels, call);
}

/// This closes in on the first argument between the two at which the result is no longer finite.
void check_edge(AwkwardKernels& kernels, MathsCall finite, MathsCall bad) {
    for (int halvings = 0; halvings < 32; ++halvings) {
        MathsCall middle = finite;
        middle.x = std::copysign(std::sqrt(std::abs(finite.x)) * std::sqrt(std::abs(bad.x)), finite.x);
        (std::isfinite(checked_result_of(kernels, middle)) ? finite : bad) = middle;
    }
}

}  // namespace

TEST_CASE("monitors: an inlined maths function raises an alarm for just those arguments whose result is no number",
          "[sweep]") {
    const KernelBuild build = GENERATE(values<KernelBuild>({{90, "-O3"},
                                                            {120, "-O3"},
                                                            {90, "--use_fast_math"},
                                                            {90, "-G"},
                                                            {120, "-G"},
                                                            build_of_cuda_12,
                                                            build_without_ptx}));
    AwkwardKernels kernels(build);
    const std::vector<MathsCall> calls = kernels.calls(
        {0,  -0.0, 1e-310, 1e-42, -1e-30, 0.3, -0.5,  1,    -1,    2,       -3,       -10.5,    40,
         88, 95,   -104,   180,   700,    720, -1100, 3e38, -3e38, 1.7e308, -1.7e308, infinity, -infinity},
        {0, 1e-42, -0.5, -1, 2, 95, -1100, 3e38, -3e38, 1.7e308, infinity, -infinity});
    REQUIRE(calls.size() > 5000);
    check_alarms(kernels, calls);
}

TEST_CASE("monitors: so it does for arguments of any size", "[sweep]") {
    const KernelBuild build =
        GENERATE(values<KernelBuild>({{90, "-O3"}, {120, "-O3"}, {90, "--use_fast_math"}, build_of_cuda_12}));
    Random random(static_cast<unsigned>(build.architecture + build.describe().size()));
    const auto numbers = [&](int count) {
        std::vector<double> all;
        // The first two ranges hold the limits of most functions, and the others are those of a float and a double.
        for (const double widest_exponent : {3, 11, 149, 1023}) {
            for (int each = 0; each < count; ++each) {
                const double share = std::ldexp(static_cast<double>(random.below(1U << 31)), -30) - 1;
                all.push_back((random.below(2) == 0 ? 1 : -1) * std::exp2(share * widest_exponent));
            }
        }
        return all;
    };
    AwkwardKernels kernels(build);
    const std::vector<double> first = numbers(8);
    check_alarms(kernels, kernels.calls(first, numbers(2)));
}

TEST_CASE("monitors: so it does on both sides of the last argument with a finite result", "[sweep]") {
    const KernelBuild build = GENERATE(values<KernelBuild>({{90}, {120}, {90, "--use_fast_math"}, build_of_cuda_12}));
    AwkwardKernels kernels(build);
    int edges = 0;
    for (const MathsCall& start : kernels.calls({0.7, -0.7}, {-3, 2.5})) {
        if (!std::isfinite(checked_result_of(kernels, start))) continue;
        for (const double size : start.is_of_floats() ? std::array{2e-45, 3.39e38} : std::array{1e-323, 1.79e308}) {
            MathsCall end = start;
            end.x = std::copysign(size, start.x);
            if (std::isfinite(checked_result_of(kernels, end))) continue;
            check_edge(kernels, start, end);
            ++edges;
        }
    }
    CHECK(edges > 50);
}

TEST_CASE("monitors: a NaN that a maths function is given is traced to its address, and is not said to be made",
          "[sweep]") {
    const KernelBuild build = GENERATE(
        values<KernelBuild>({{90, "-O3"}, {120, "-O3"}, {90, "--use_fast_math"}, {90, "-G"}, build_of_cuda_12}));
    AwkwardKernels kernels(build, GENERATE("../samples/awkward.cu", "awkward_halves.cu"));
    const double nan = std::numeric_limits<double>::quiet_NaN();
    std::vector<MathsCall> calls = kernels.calls({nan, 0, -2, 0.3, infinity}, {nan, 0, -2, 0.3, infinity});
    std::erase_if(calls, [](const MathsCall& each) { return std::isnan(each.x) == std::isnan(each.y); });
    REQUIRE(calls.size() > 30);
    for (const MathsCall& call : calls) {
        const CallOutcome outcome = kernels.outcome_of(call);
        INFO(kernels.describe() << ": " << call.describe() << " is " << outcome.result);
        CHECK_FALSE(outcome.has(Cause::made_nan));
        CHECK_FALSE(outcome.has(Cause::made_infinity));
        if (!std::isnan(outcome.result)) continue;
        const std::uint64_t size = call.is_of_floats() ? sizeof(float) : sizeof(double);
        const std::uint64_t offset = std::isnan(call.x) ? 0 : size;
        CHECK((outcome.alarms.empty() ? "" : outcome.alarms[0].description) ==
              fmt::format("from memory at {:#x}", kernels.input() + offset));
    }
}

TEST_CASE("monitors: so does a maths function of 16-bit floats", "[sweep]") {
    const KernelBuild build = GENERATE(values<KernelBuild>({{90, "-O3"}, {120, "-O3"}, {90, "-G"}, build_without_ptx}));
    AwkwardKernels kernels(build, "awkward_halves.cu");
    const std::vector<double> numbers{0,  -0.0, 6e-8,  -1e-4,  0.3,   1,    -1,      2,        12,       -20,
                                      95, -300, 65504, -65504, 1e-39, 1e30, 3.38e38, -3.38e38, infinity, -infinity};
    std::vector<MathsCall> calls = kernels.calls(numbers, numbers);
    const auto is_half = [](double each) { return std::isinf(each) || std::abs(each) <= 65504; };
    std::erase_if(calls, [&](const MathsCall& each) {
        return contains(each.kernel, "half_") && (!is_half(each.x) || !is_half(each.y));
    });
    REQUIRE(calls.size() > 2000);
    check_alarms(kernels, calls);
}

TEST_CASE("monitors: the user's own infinity on the line of a maths function is no alarm, and hides none", "[sweep]") {
    const int architecture = GENERATE(90, 120);
    using Mask = std::pair<std::string, bool (*)(double)>;
    const Mask mask =
        GENERATE(Mask{"(x==2?-INFINITY:x>600?INFINITY:result)", [](double x) { return x == 2 || x > 600; }},
                 Mask{"(x==0?-INFINITY:result)", [](double x) { return x == 0; }},
                 Mask{"result+(x==0||x>90?-INFINITY:0)", [](double x) { return x == 0 || x > 90; }});
    AwkwardKernels plain({architecture});
    AwkwardKernels masked({architecture, "-DMASKED=" + mask.first});
    for (const MathsCall& call : plain.calls({0, 1, -1, 2, 95, -104, 180, 720}, {-1, 2, 95})) {
        const double own = plain.outcome_of(call).result;
        // Where both pick an infinity, either answer is right.
        if (std::isnan(own) || (std::isinf(own) && mask.second(call.x))) continue;
        INFO(masked.describe() << ": " << call.describe() << " is " << own);
        CHECK(masked.outcome_of(call).has(Cause::made_infinity) == std::isinf(own));
    }
}

TEST_CASE("monitors: an overflow inside a function of the library that is not inlined has the line of the call") {
    MonitoredRun run(compiled("monitored.cu", {"-lineinfo", "-cubin", "-arch=sm_90"}), backend::monitoring::infinities);
    const std::uint64_t numbers = run.gpu().memory().allocate(bytes_of(std::array{2.0, 1100.0, 0.0}));
    const std::vector<backend::Alarm> alarms =
        run.alarms_of({.kernel = "wide_power", .block = {1, 1, 1}, .arguments = {bytes_of(numbers)}});
    REQUIRE(alarms.size() == 1);
    CHECK(alarms[0].line.value_or(mi::SourceLine()).line == mark(fixture("probes/monitored.cu"), "wide_power"));
}

}  // namespace gpudap::test
