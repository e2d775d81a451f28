// The adapter spells the maths functions out for the debugger, and the results must be the compiler's.
#include <fmt/format.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "end-to-end/sessions.hpp"
#include "support/random.hpp"

namespace gpudap::test {
namespace {

/// A program of the test's own, stopped at the line that is marked `stop`.
class MathsProgram : public Debug {
public:
    MathsProgram(const std::string& text, bool under_cuda_gdb, const std::string& condition = "") {
        const std::string source = folder_ / "maths.cpp";
        write_text(source, text);
        launch({{"program", compile(folder_.path(), source, "-std=c++20")},
                {"debuggerPath", under_cuda_gdb ? need_cuda_gdb() : "gdb"},
                {"debuggerArgs", {"-nx"}}});
        break_at(source, {{{"line", mark(source, "stop")}, {"condition", condition}}});
        run_to_stop();
    }

private:
    TemporaryFolder folder_;
};

/// Half of them are the values at which maths functions differ from the obvious formula.
template <typename Real, typename Bits>
Bits awkward_bits(Random& random) {
    using Limits = std::numeric_limits<Real>;
    const std::array<Real, 10> edges{0,
                                     1,
                                     4,
                                     Limits::infinity(),
                                     Limits::quiet_NaN(),
                                     Limits::max(),
                                     Limits::denorm_min(),
                                     1 + Limits::epsilon(),
                                     1 - (Limits::epsilon() / 2),
                                     4 - (Limits::epsilon() * 2)};
    if (random.below(2) == 0) return std::bit_cast<Bits>(random.one_of(edges) * (random.below(3) == 0 ? -1 : 1));
    return static_cast<Bits>((random.below(1UL << 32) << 32) | random.below(1UL << 32));
}

std::string random_call(Random& random, std::size_t count, int depth) {
    const auto number = [&](std::string_view arrays) {
        return fmt::format("{}[{}]", random.one_of(arrays), random.below(count));
    };
    const auto real = [&] { return depth > 0 && random.below(4) == 0 ? random_call(random, count, 0) : number("fdi"); };
    constexpr std::array unary{"std::isnan", "std::isinf", "std::isfinite", "std::fabs", "fabsf",
                               "std::sqrt",  "std::sqrt",  "sqrtf",         "std::abs"};
    constexpr std::array binary{"std::fmin", "std::fmax", "fminf", "fmaxf"};
    const std::string first = real();
    if (random.below(3) > 0) return fmt::format("{}({})", random.one_of(unary), first);
    const std::string second = real();
    if (random.below(3) > 0) return fmt::format("{}({}, {})", random.one_of(binary), first, second);
    const std::string integer = number("iul");
    return fmt::format("{}({}, {})", random.below(2) == 0 ? "MIN" : "MAX", integer, number("iul"));
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
        text.replace(at, from.size(), to);
    return text;
}

/// Neither the sign of a NaN nor its payload is specified.
std::string without_payload(const std::string& value) {
    return value.find("nan") != std::string::npos ? "nan" : value;
}

}  // namespace

TEST_CASE("maths: random calls give what the compiled calls give") {
    constexpr std::size_t count = 40;
    Random random(1);
    std::string source =
        "#include <bit>\n#include <cmath>\n"
        "#define MIN(a, b) ((a) < (b) ? (a) : (b))\n#define MAX(a, b) ((a) > (b) ? (a) : (b))\n"
        "float f[40]; double d[40]; int i[40]; unsigned u[40]; long l[40];\nint main() {\n";
    for (std::size_t at = 0; at < count; ++at) {
        const std::uint32_t single = awkward_bits<float, std::uint32_t>(random);
        const std::uint64_t wide = awkward_bits<double, std::uint64_t>(random);
        source += fmt::format(
            "f[{0}] = std::bit_cast<float>({1}U); d[{0}] = std::bit_cast<double>({2}UL);"
            "u[{0}] = {1}U; l[{0}] = {2}UL; i[{0}] = {3} - 500;\n",
            at, single, wide, random.below(1000));
    }
    std::vector<std::string> calls;
    while (calls.size() < 400) {
        calls.push_back(random_call(random, count, 1));
        source += fmt::format("auto r{} = {};\n", calls.size() - 1, calls.back());
    }
    MathsProgram debug(source + "return 0; // MARK stop\n}\n", GENERATE(false, true));
    const Frame frame = debug.frame();
    for (std::size_t at = 0; at < calls.size(); ++at) {
        const std::string call = replaced(replaced(replaced(calls[at], "std::", ""), "MIN", "min"), "MAX", "max");
        INFO(call);
        const Variable compiled = frame.evaluate(fmt::format("r{}", at));
        const Variable spelled = frame.evaluate(call, "hover");
        // C lets fmin and fmax give either of two zeros.
        const bool is_either_zero = call.find("fm") != std::string::npos && replaced(compiled.value, "-", "") == "0";
        CHECK(without_payload(is_either_zero ? replaced(spelled.value, "-", "") : spelled.value) ==
              (is_either_zero ? "0" : without_payload(compiled.value)));
    }
    debug.finish();
}

TEST_CASE("maths: the program's own names win, and an argument is evaluated once") {
    MathsProgram debug(R"(struct __half { unsigned short __x; };
struct __nv_bfloat16 { unsigned short __x; };
struct __half2 { __half x, y; } pair{{0x8001}, {0xfc00}};
__nv_bfloat16 brain{0xc2f7};
int max(int a, int b) { return a * b; }
int main() {
    int INFINITY = 7, min = 3, k = 0, data[] = {-4, 5};
    float zero = 0, minus_zero = -zero;
    return max(INFINITY, min) + data[k] + minus_zero; // MARK stop
})",
                       GENERATE(false, true));
    const Frame frame = debug.frame();
    CHECK(frame.evaluate("max(4, 5) + INFINITY + min").value == "30");
    CHECK_THROWS(frame.evaluate("max(4, 5)", "hover"));
    CHECK_THROWS(frame.evaluate("min(4, 5)"));
    CHECK(frame.evaluate("fabs(data[k++])", "repl").value == "4");
    CHECK(frame.evaluate("k").value == "1");
    CHECK(frame.evaluate("k > 0 && sqrt(data[k] - 1) == 2 && !isnan(k)").value == "true");
    CHECK(frame.evaluate("fminf(zero, minus_zero)").value == "-0");
    CHECK(frame.evaluate("fmaxf(minus_zero, zero)").value == "0");
    CHECK(frame.evaluate("__half2float(pair.x)").value == "-5.96046448e-08");
    CHECK(frame.evaluate("__high2float(pair)").value == "-inf");
    CHECK(frame.evaluate("__bfloat162float(brain)").value == "-123.5");
    CHECK_THROWS(frame.evaluate("fabsf(pair)"));
    debug.finish();
}

TEST_CASE("maths: zeros, subnormals, infinities and NaNs of 16 bits keep their values and signs") {
    // The debugger knows `_Float16` as a number, as a GPU's debugger knows the toolkit's own types.
    MathsProgram debug(R"(#include <cstring>
struct __half { unsigned short __x; } half[] = {0, 0x8000, 1, 0x83ff, 0x400, 0x7bff, 0x7c00, 0xfc00, 0x7e00, 0xfc01};
struct __nv_bfloat16 { unsigned short __x; } brain[] = {0, 0x8000, 1, 0x807f, 0x80, 0x7f7f, 0x7f80, 0xff80, 0x7fc0, 0xff81};
int main() {
    _Float16 native[10];
    float of_half[10], of_brain[10];
    std::memcpy(native, half, sizeof half);
    for (int i = 0; i < 10; ++i) {
        const unsigned wide = unsigned{brain[i].__x} << 16;
        std::memcpy(&of_brain[i], &wide, 4);
        of_half[i] = native[i];
    }
    return 0; // MARK stop
})",
                       GENERATE(false, true));
    const Frame frame = debug.frame();
    for (int at = 0; at < 10; ++at) {
        INFO(at);
        const auto value = [&](std::string_view form) {
            return without_payload(frame.evaluate(fmt::format(fmt::runtime(form), at), "hover").value);
        };
        CHECK(value("__half2float(half[{}])") == value("of_half[{}]"));
        CHECK(value("(float)half[{}] + 0") == value("of_half[{}] + 0"));
        CHECK(value("__half2float(native[{}])") == value("of_half[{}]"));
        CHECK(value("__bfloat162float(brain[{}])") == value("of_brain[{}]"));
        CHECK(value("__float2half(of_half[{}])") == value("of_half[{}]"));
        CHECK(value("__float2bfloat16(of_brain[{}])") == value("of_brain[{}]"));
        CHECK(value("__habs(native[{}])") == value("of_half[{0}] <= 0 ? 0 - of_half[{0}] : of_half[{0}]"));
        CHECK(value("__hisnan(native[{}])") == (at >= 8 ? "true" : "false"));
        CHECK(value("__hisinf(half[{}])") == (at == 6 ? "1" : at == 7 ? "-1" : "0"));
    }
    CHECK(frame.evaluate("__half2float(half[1])").value == "-0");
    CHECK(frame.evaluate("__half2float(__float2half(-0.0f))").value == "-0");
    CHECK(frame.evaluate("__float2half(-1e-9f)").value == "-0");
    debug.finish();
}

TEST_CASE("maths: it works in a condition on the host, where the program's own names win too") {
    MathsProgram debug(R"(int max(int a, int b) { return a * b; }
int main() {
    float total = 0;
    for (int i = 0; i < 9; ++i) {
        float x = i < 4 ? i : total * 0 / (total - total);
        total += max(i, 1) + (x > 0); // MARK stop
    }
})",
                       GENERATE(false, true), "max(i, 2) > 8 && isnan(x) && x != INFINITY");
    CHECK(debug.frame().local("i") == "5");
    debug.finish();
}

TEST_CASE("maths: it works in a GPU frame, wherever an expression does") {
    Core debug("gelu-tile");
    const Frame frame = debug.frame();
    const std::vector<std::pair<std::string, std::string>> cases{
        {"isnan(acc)", "false"},
        {"isnan(acc / acc) && !isfinite(INFINITY) && isinf(-1 / acc)", "true"},
        {"fabsf(acc - 3)", "3"},
        {"abs(col - row)", "32"},
        {"max(M, 70) / 4", "17"},
        {"min(M, 70.0f) / 128", "0.5"},
        {"fmaxf(NAN, acc)", "0"},
        {"sqrtf(row)", "5.65685415"},
        {"sqrt(M)", "8"},
        {"NAN", "nan(0x400000)"},
        {"__half2float(As[0][min(row, 3)])", "0.125"},
        {"__half2float(A[1]) * __half2float(B[1])", "0.03125"},
        {"fabs(As[0][0])", "0.125"},
        {"__hisnan(As[0][0])", "false"},
        {"__half2float(__float2half(0.1f))", "0.0999755859"},
        {"__float2half(2049)", "2048"},
        {"__float2half(-65520)", "-inf"},
        {"__float2bfloat16(259)", "260"}};
    for (const auto& [expression, value] : cases) {
        INFO(expression);
        for (const char* const context : {"watch", "hover", "repl"})
            CHECK(frame.evaluate(expression, context).value == value);
    }
    CHECK_THAT(debug.console("print sqrtf(M)"), has("= 8"));
    CHECK_THAT(debug.console("gpu across max(col, 13)"), has("thread (0,0,0): 13") && has("thread (15,0,0): 15"));
    CHECK_THROWS_WITH(frame.evaluate("isnan(k)"), has("optimized out"));
    debug.finish();
}

}  // namespace gpudap::test
