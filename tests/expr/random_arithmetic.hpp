// These are random arithmetic expressions that C++ accepts, over a few variables whose values are known.
#pragma once

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <string>

#include "expr/random_expression.hpp"
#include "expr/value.hpp"

namespace gpudap::test {

/// The order is that of `expr::Type`.
inline constexpr std::array<std::string_view, 14> arithmetic_types{
    "bool",     "char", "signed char",   "unsigned char", "short int",          "unsigned short", "int",
    "unsigned", "long", "long unsigned", "long long",     "unsigned long long", "float",          "double"};

inline std::optional<expr::Value> known_variable(const std::string& path) {
    using expr::Type;
    const std::map<std::string, expr::Value> values{
        {"yes", {Type::boolean, 1}},
        {"tiny", {Type::signed_char, -100}},
        {"word", {Type::unsigned_short, 65535}},
        {"lowest", {Type::signed_int, std::numeric_limits<int>::min()}},
        {"threadIdx.x", {Type::unsigned_int, 5}},
        {"big", {Type::signed_long, 1L << 40}},
        {"ratio", {.type = Type::single_float, .real = 0.3F}},
        {"bad", {.type = Type::single_float, .real = std::numeric_limits<double>::quiet_NaN()}}};
    const auto found = values.find(path);
    return found == values.end() ? std::nullopt : std::optional(found->second);
}

struct Arithmetic {
    Written written;
    bool is_floating = false;
};

inline Arithmetic random_number(Random& random) {
    constexpr std::array floating{"ratio", "0.5", "2.5f", "1e10", "3.F", "0x1.8p3", ".1", "16777217.0", "1e-3f", "0.0"};
    constexpr std::array special{"yes",   "tiny", "word",  "lowest",  "threadIdx.x", "big",
                                 "false", "'a'",  "'\\n'", "'\\xe9'", "'\\17'",      "sizeof(short)"};
    constexpr std::array digits{"0",
                                "1",
                                "2",
                                "3",
                                "7",
                                "31",
                                "32",
                                "63",
                                "017",
                                "0b101",
                                "1'000",
                                "2147483647",
                                "2147483648",
                                "0x7fffffff",
                                "0x80000000",
                                "4294967295",
                                "0XFFFFFFFF",
                                "4294967296",
                                "9223372036854775807",
                                "0xffffffffffffffff"};
    constexpr std::array suffixes{"", "", "", "", "", "u", "L", "ul", "ll", "LLU"};
    const std::size_t kind = random.below(6);
    if (kind == 0) return {written_leaf(random.one_of(floating)), true};
    if (kind <= 2) return {written_leaf(random.one_of(special))};
    const std::string number = random.one_of(digits);
    return {written_leaf(number + random.one_of(suffixes))};
}

inline Arithmetic random_operation(Random& random, const Arithmetic& left, const Arithmetic& right) {
    while (true) {
        const Written written = random_binary(random, left.written, right.written);
        if (written.level == level::comma) return {written, right.is_floating};
        const bool takes_floats = left.is_floating || right.is_floating;
        const bool gives_truth = std::ranges::count(std::array{3, 4, 8, 9}, written.level) > 0;
        const bool computes = written.level >= 12 && !written.outline.starts_with("(%");
        if (!takes_floats || gives_truth || computes) return {written, takes_floats && computes};
    }
}

inline Arithmetic random_arithmetic(Random& random, std::size_t depth) {
    if (depth == 0) return random_number(random);
    const Arithmetic first = random_arithmetic(random, depth - 1);
    const Arithmetic second = random_arithmetic(random, random.below(depth));
    switch (random.below(12)) {
        case 0: return {written_prefix(random.below(3) == 0 ? "+" : "-", first.written), first.is_floating};
        case 1: return {written_prefix(first.is_floating || random.below(3) == 0 ? "!" : "~", first.written)};
        case 2:
        case 3: {
            const std::string_view type = random.one_of(arithmetic_types);
            return {random_cast(random, type, first.written), type == "float" || type == "double"};
        }
        case 4: return {random_cast(random, random.one_of(std::array{"size_t", "int8_t", "uint32_t"}), first.written)};
        case 5:
            return {written_conditional(random_arithmetic(random, depth - 1).written, first.written, second.written),
                    first.is_floating || second.is_floating};
        default:
            return random.below(2) == 0 ? random_operation(random, first, second)
                                        : random_operation(random, second, first);
    }
}

}  // namespace gpudap::test
