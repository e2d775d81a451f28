// With -G, each operation and each call of a maths function stands by itself. Optimised code mixes them all on one
// line, and must still raise the same alarms.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/words.hpp"
#include "probes/monitored_run.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"
#include "support/random.hpp"

namespace gpudap::test {
namespace {

/// This has a kernel for each formula of `x` and `y`.
class FormulaKernels {
public:
    struct Verdict {
        bool makes_nan = false;
        bool makes_infinity = false;
    };

    FormulaKernels(const std::vector<std::string>& formulas, const std::string& type, const KernelBuild& build,
                   bool is_debug)
        : run_(image_for(formulas, type, build, is_debug), backend::monitoring::nans | backend::monitoring::infinities,
               build.architecture),
          is_of_floats_(type != "double") {}

    Verdict verdict_on(std::size_t formula, double x, double y) {
        run_.gpu().memory().allocation(numbers_) =
            is_of_floats_ ? bytes_of(std::array{static_cast<float>(x), static_cast<float>(y)})
                          : bytes_of(std::array{x, y});
        const std::vector<backend::Alarm> alarms = run_.alarms_of(
            {.kernel = fmt::format("formula_{}_", formula), .block = {1, 1, 1}, .arguments = {bytes_of(numbers_)}});
        const auto has = [&](backend::Alarm::Cause cause) {
            return std::ranges::count(alarms, cause, &backend::Alarm::cause) > 0;
        };
        return {has(backend::Alarm::Cause::made_nan), has(backend::Alarm::Cause::made_infinity)};
    }

private:
    static std::string image_for(const std::vector<std::string>& formulas, const std::string& type,
                                 const KernelBuild& build, bool is_debug) {
        std::string source = type.starts_with("__") ? "#include <cuda_bf16.h>\n" : "";
        for (std::size_t index = 0; index < formulas.size(); ++index) {
            source += fmt::format(R"(extern "C" __global__ void formula_{0}_({3}* numbers) {{
                const {1} x = numbers[0], y = numbers[1];
                numbers[0] = {2};
            }})",
                                  index, type, formulas[index], type == "double" ? "double" : "float");
        }
        const TemporaryFolder folder;
        write_text(folder / "formulas.cu", source);
        std::vector<std::string> options = build.options();
        if (is_debug) options.emplace_back("-G");
        return compile(folder / "formulas.cu", options, build.nvcc);
    }

    MonitoredRun run_;
    bool is_of_floats_;
    std::uint64_t numbers_ = run_.gpu().memory().allocate(std::string(16, '\0'));
};

void compare_builds(const std::vector<std::string>& formulas, const std::string& type, const KernelBuild& build) {
    FormulaKernels debug(formulas, type, build, true);
    FormulaKernels optimised(formulas, type, build, false);
    const double huge =
        std::map<std::string, double>{{"__half", 6e4}, {"__nv_bfloat16", 3e38}, {"float", 3e38}, {"double", 1e308}}.at(
            type);
    for (std::size_t index = 0; index < formulas.size(); ++index) {
        // The square of the last number is finite, but twice that is not.
        for (const double x : {0.0, 0.3, -1.0, 2.0, 95.0, 720.0, -720.0, huge, -huge, std::sqrt(huge)}) {
            for (const double y :
                 contains(formulas[index], "y") ? std::vector{0.0, -0.5, 2.0, huge} : std::vector{0.0}) {
                const FormulaKernels::Verdict expected = debug.verdict_on(index, x, y);
                const FormulaKernels::Verdict found = optimised.verdict_on(index, x, y);
                CAPTURE(formulas[index], type, build.describe(), x, y);
                CHECK(found.makes_nan == expected.makes_nan);
                CHECK(found.makes_infinity == expected.makes_infinity);
            }
        }
    }
}

std::string random_formula(Random& random, int depth) {
    static constexpr std::array functions{"exp",  "exp2", "expm1", "log1p", "sqrt", "rsqrt", "cbrt", "tanh", "sinh",
                                          "cosh", "sin",  "cos",   "atan",  "asin", "erf",   "erfc", "fabs", "-"};
    static constexpr std::array operations{"({} * {})", "({} / {})", "(x != 0 ? {} : {})", "fmax({}, {})",
                                           "atan2({}, {})"};
    if (depth == 0) return random.below(2) == 0 ? "x" : "y";
    const std::string first = random_formula(random, depth - 1);
    if (random.below(5) < 3) return fmt::format("{}({})", random.one_of(functions), first);
    const std::string second = random_formula(random, static_cast<int>(random.below(depth)));
    return fmt::format(fmt::runtime(random.one_of(operations)), first, second);
}

}  // namespace

TEST_CASE("monitors: a formula with maths functions raises the same alarms whether or not it is optimised", "[sweep]") {
    const auto [type, build] = GENERATE(table<std::string, KernelBuild>({
        {"float", {90}},
        {"float", {90, "--use_fast_math"}},
        {"double", {90}},
        {"float", build_without_ptx},
        {"float", {120}},
        {"double", {120}},
        {"float", build_of_cuda_12},
        {"double", build_of_cuda_12},
    }));
    std::vector<std::string> formulas{
        // A function absorbs the infinity of its argument.
        "x != 0 ? tanh(x * y) : y", "x * tanh(log1p(exp(x)))", "erf(log(x) * y)", "erfc(x * y)",
        "x != 0 ? erf(x * y) : y", "cosh(x) + 1", "fdim(y, exp(x))", "pow(y, x * y)", "pow(x * y, -y * y - 1)",
        "fmod(y, x * y)",
        // The infinity becomes a NaN.
        "acos(exp(x) * y)", "y > 0 ? x * x * y / (x * y) : x", "y != 2 ? exp(x) * y : x",
        // The compiler folds a sign into the function's code.
        "exp(-x)", "1 / (1 + exp(-x))", "log(-x)", "logb(-x)", "expm1(-x)", "cbrt(-x)", "tgamma(-x)", "pow(y, -x)",
        // The argument looks like one of the library's trials.
        "tanh(x + x)", "cbrt(x + x)", "exp(fabs(x) + fabs(y))", "fabs(x) + fabs(y) > 1 ? x : y", "atan(x * 8388608)",
        "atan2(y, fabs(x) + fabs(y))", "sinpi(x + x)", "atan2(2 * x, y)", "2 * x == y ? x : 1", "log(x * 8388608)",
        "erfcinv(x + x)", "log(1 - x * x)", "atan(fmin(x, y) / fmax(x, y))", "exp2(log(x))",
        "1 / decltype(x)(int(x)) * y + 1 / decltype(x)(int(x)) * x", "exp(log2(x))",
        // A function overflows on its way to a NaN, or makes one on its way to an infinity.
        "normcdfinv(x * y)", "normcdfinv(-x * x)", "normcdfinv(-x / y)", "asin(exp(x))", "jn(y > 1 ? 5 : 3, 1 / x)",
        "yn(y > 1 ? 5 : 3, 1 / x)", "yn(6, 1 / x)",
        // The compiler knows the argument's sign, and so leaves a test out.
        "cosh(fmax(x, decltype(x)(0)))", "y1(fabs(x))",
        // The compiler merges two of the function's cases, or repeats a step in a branch.
        "atan2(x, y) < 20 ? logb(x) : y", "erf(x);\n numbers[1] = acosh(x)",
        // Two calls share a part of their code.
        "asinh(x) * asinh(-x)", "erf(x);\n numbers[1] = erf(-x)", "atan2(x, y);\n numbers[1] = atan2(x, -y)",
        // One of those trials is followed by more.
        "tanh(cbrt(x))", "2 * atan2(y, x)",
        // The function's result takes the register of its argument.
        "(y < 20 ? logb(y) : y) * exp2(x)"};
    Random random(static_cast<unsigned>(type.size() + build.describe().size()));
    for (int count = 0; count < 40; ++count) formulas.push_back(random_formula(random, 3));
    compare_builds(formulas, type, build);
}

TEST_CASE("monitors: so does a formula of 16-bit floats", "[sweep]") {
    // Most functions of bfloat16 put their result in the register of their argument.
    compare_builds({"hexp2(x * y)", "htanh(x * y)", "hrcp(hrsqrt(x))", "hexp(hlog(x))", "x * htanh(hlog(hexp(x) + y))",
                    "hrcp(hexp10(-x))", "x > y ? hrsqrt(x * y) : y", "__hmax(hlog2(x), y)", "x > y ? x / x : y / x"},
                   GENERATE("__half", "__nv_bfloat16"), {90});
}

}  // namespace gpudap::test
