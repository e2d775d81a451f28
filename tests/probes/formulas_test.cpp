// With -G, each operation and each call of a maths function stands by itself. Optimised code mixes them all on one
// line, and must still raise the same alarms.
#include <fmt/format.h>

#include <algorithm>
#include <array>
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

    FormulaKernels(const std::vector<std::string>& formulas, const std::string& type, std::vector<std::string> options)
        : run_(cubin_for(formulas, type, std::move(options)),
               backend::monitoring::nans | backend::monitoring::infinities),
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
    static std::string cubin_for(const std::vector<std::string>& formulas, const std::string& type,
                                 std::vector<std::string> options) {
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
        options.emplace_back("-cubin");
        return compile(folder / "formulas.cu", options);
    }

    MonitoredRun run_;
    bool is_of_floats_;
    std::uint64_t numbers_ = run_.gpu().memory().allocate(std::string(16, '\0'));
};

void compare_builds(const std::vector<std::string>& formulas, const std::string& type, const std::string& target,
                    const std::string& option) {
    FormulaKernels debug(formulas, type, {"-G", "-arch=" + target, option});
    FormulaKernels optimised(formulas, type, {"-lineinfo", "-arch=" + target, option});
    const double huge =
        std::map<std::string, double>{{"__half", 6e4}, {"__nv_bfloat16", 3e38}, {"float", 3e38}, {"double", 1e308}}.at(
            type);
    for (std::size_t index = 0; index < formulas.size(); ++index) {
        for (const double x : {0.0, 0.3, -1.0, 2.0, 95.0, 720.0, -720.0, huge, -huge}) {
            for (const double y :
                 contains(formulas[index], "y") ? std::vector{0.0, -0.5, 2.0, huge} : std::vector{0.0}) {
                const FormulaKernels::Verdict expected = debug.verdict_on(index, x, y);
                const FormulaKernels::Verdict found = optimised.verdict_on(index, x, y);
                CAPTURE(formulas[index], type, target, option, x, y);
                CHECK(found.makes_nan == expected.makes_nan);
                // On its way to a NaN, a function may overflow for a huge argument that is outside its domain.
                if (expected.makes_infinity || !expected.makes_nan)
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
    const auto [type, target, option] = GENERATE(table<std::string, std::string, std::string>({
        {"float", "sm_90", "-O3"},
        {"float", "sm_90", "--use_fast_math"},
        {"double", "sm_90", "-O3"},
        {"float", "sm_120", "-O3"},
        {"float", "sm_90", with_cuda_12},
        {"double", "sm_90", with_cuda_12},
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
        // One of those trials is followed by more.
        "tanh(cbrt(x))", "2 * atan2(y, x)",
        // The function's result takes the register of its argument.
        "(y < 20 ? logb(y) : y) * exp2(x)"};
    Random random(static_cast<unsigned>(type.size() + target.size() + option.size()));
    for (int count = 0; count < 40; ++count) formulas.push_back(random_formula(random, 3));
    compare_builds(formulas, type, target, option);
}

TEST_CASE("monitors: so does a formula of 16-bit floats", "[sweep]") {
    // Most functions of bfloat16 put their result in the register of their argument.
    compare_builds({"hexp2(x * y)", "htanh(x * y)", "hrcp(hrsqrt(x))", "hexp(hlog(x))", "x * htanh(hlog(hexp(x) + y))",
                    "hrcp(hexp10(-x))", "x > y ? hrsqrt(x * y) : y", "__hmax(hlog2(x), y)"},
                   GENERATE("__half", "__nv_bfloat16"), "sm_90", "-O3");
}

}  // namespace gpudap::test
