#include "expr/evaluate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include "expr/parser.hpp"
#include "expr/random_arithmetic.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace gpudap::test {
namespace {

/// The program prints a type and a value for each expression. Undefined behaviour is never a constant expression, so
/// the compiler also tells which expressions have no value.
constexpr std::string_view oracle_start = R"(
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
constexpr bool yes = true;
constexpr signed char tiny = -100;
constexpr unsigned short word = 65535;
constexpr int lowest = -2147483647 - 1;
constexpr struct { unsigned x; } threadIdx{5};
constexpr long big = 1L << 40;
constexpr float ratio = 0.3f;
template <bool> struct Constant {};
template <class F> concept Defined = requires { typename Constant<(F{}(), true)>; };
template <class T> constexpr int index_of = -1;
template <class F> void show(F) {
    if constexpr (Defined<F>) {
        constexpr long double value = F{}();
        printf("%d %La\n", index_of<decltype(F{}())>, value);
    } else {
        printf("%d undefined\n", index_of<decltype(F{}())>);
    }
}
)";

std::string compilers_answers(const std::vector<std::string>& expressions) {
    std::string program(oracle_start);
    for (std::size_t index = 0; index < arithmetic_types.size(); ++index)
        program += fmt::format("template <> constexpr int index_of<{}> = {};\n", arithmetic_types.at(index), index);
    program += "int main() {\n";
    for (const std::string& text : expressions) program += fmt::format("show([] {{ return {}; }});\n", text);
    const TemporaryFolder folder;
    const std::string source = folder / "oracle.cpp";
    const std::string binary = folder / "oracle";
    write_text(source, program + "}\n");
    const Outcome compiled = run({GPU_DAP_CXX_COMPILER, "-std=c++20", "-w", source, "-o", binary});
    INFO(compiled.errors);
    REQUIRE(compiled.exit_code == 0);
    return run({binary}).output;
}

long double as_number(const expr::Value& value) {
    return expr::is_floating(value.type) ? value.real : static_cast<long double>(value.integer);
}

std::optional<long double> computed(std::string_view text) {
    const expr::Tree tree = expr::parse(text);
    const std::optional<expr::Value> value =
        tree.root ? expr::evaluate(tree, *tree.root, known_variable) : std::nullopt;
    return value ? std::optional(as_number(*value)) : std::nullopt;
}

int computed_type(std::string_view text) {
    const expr::Tree tree = expr::parse(text);
    const std::optional<expr::Type> type = tree.root ? expr::type_of(tree, *tree.root, known_variable) : std::nullopt;
    return type ? static_cast<int>(*type) : -2;
}

}  // namespace

TEST_CASE("expression values: random expressions have the compiler's type and value") {
    Random random(15);
    std::vector<std::string> expressions;
    expressions.reserve(1000);
    for (std::size_t round = 0; round < 1000; ++round)
        expressions.push_back(random_arithmetic(random, round % 5).written.text);

    std::istringstream answers(compilers_answers(expressions));
    std::size_t undefined = 0;
    std::vector<std::string> undefined_only_here;
    for (const std::string& text : expressions) {
        int type = -1;
        std::string value;
        answers >> type >> value;
        INFO(text << " is " << value);
        CHECK(computed_type(text) == type);
        const std::optional<long double> ours = computed(text);
        if (value == "undefined") {
            ++undefined;
            CHECK_FALSE(ours);
        } else if (ours) {
            CHECK(*ours == std::stold(value));
        } else {
            undefined_only_here.push_back(text);
        }
    }
    // g++ overlooks undefined behaviour before a comma, and in `-lowest` as a truth value: about once in a thousand.
    CAPTURE(undefined_only_here);
    CHECK(undefined_only_here.size() <= 3);
    CHECK(undefined > 20);
    CHECK(undefined < expressions.size() / 3);
}

TEST_CASE("expression values: a part that is not evaluated may be unknown or undefined") {
    CHECK(computed("0 && p[1]") == 0);
    CHECK(computed("yes || 1 / 0") == 1);
    CHECK(computed("yes ? -1 : 1u / 0") == 4294967295);
    CHECK(computed("sizeof(tiny / 0) + sizeof tiny + alignof(double)") == 13);
    CHECK(computed("float(7) / 2") == 3.5);
}

TEST_CASE("expression values: a NaN compares as IEEE 754 says") {
    CHECK(computed("bad != bad && !(bad + 1 >= 0) && bad") == 1);
    CHECK_FALSE(computed("(int)bad"));
}

TEST_CASE("expression values: there is none for what is unknown, ill-formed or undefined") {
    for (const char* text : {"missing",     "p[1] && 0",
                             "*big",        "big++",
                             "big = 1",     "f(1)",
                             "(real)1",     "(int *)1",
                             "1@2",         "reinterpret_cast<int>(1)",
                             "1.5 % 2",     "~1.5",
                             "1 << 1.0",    "08",
                             "1uu",         "0x1.8",
                             "1.5L",        "18446744073709551615",
                             "\"s\"",       "L'a'",
                             "lowest % -1", "-lowest",
                             "1 << 32",     "1.0 / 0"}) {
        INFO(text);
        CHECK_FALSE(computed(text));
    }
}

}  // namespace gpudap::test
