#include "expr/types.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "expr/lexer.hpp"

namespace gpudap::expr {
namespace {

struct TypeFacts {
    int size;
    bool is_signed;
};

/// The order is that of `Type`. A GPU's `char` has the sign of its host's.
constexpr std::array<TypeFacts, 14> type_facts{{{1, false},
                                                {1, std::is_signed_v<char>},
                                                {1, true},
                                                {1, false},
                                                {2, true},
                                                {2, false},
                                                {4, true},
                                                {4, false},
                                                {8, true},
                                                {8, false},
                                                {8, true},
                                                {8, false},
                                                {4, true},
                                                {8, true}}};

using NamedType = std::pair<std::string_view, Type>;

constexpr std::array<NamedType, 13> standard_typedefs{{
    {"int8_t", Type::signed_char},
    {"uint8_t", Type::unsigned_char},
    {"int16_t", Type::signed_short},
    {"uint16_t", Type::unsigned_short},
    {"int32_t", Type::signed_int},
    {"uint32_t", Type::unsigned_int},
    {"int64_t", Type::signed_long},
    {"uint64_t", Type::unsigned_long},
    {"intptr_t", Type::signed_long},
    {"uintptr_t", Type::unsigned_long},
    {"ptrdiff_t", Type::signed_long},
    {"ssize_t", Type::signed_long},
    {"size_t", Type::unsigned_long},
}};

/// The keywords of each are in alphabetical order, and lack the `int` and `signed` that change nothing.
constexpr std::array<NamedType, 14> keyword_types{{
    {"bool", Type::boolean},
    {"char", Type::plain_char},
    {"char signed", Type::signed_char},
    {"char unsigned", Type::unsigned_char},
    {"short", Type::signed_short},
    {"short unsigned", Type::unsigned_short},
    {"", Type::signed_int},
    {"unsigned", Type::unsigned_int},
    {"long", Type::signed_long},
    {"long unsigned", Type::unsigned_long},
    {"long long", Type::signed_long_long},
    {"long long unsigned", Type::unsigned_long_long},
    {"float", Type::single_float},
    {"double", Type::double_float},
}};

std::optional<Type> find_type(const auto& table, std::string_view name) {
    const auto* const found = std::ranges::find(table, name, &NamedType::first);
    return found == table.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

bool is_signed(Type type) {
    return type_facts.at(static_cast<std::size_t>(type)).is_signed;
}

int size_of(Type type) {
    return type_facts.at(static_cast<std::size_t>(type)).size;
}

bool can_hold(Type type, Wide value) {
    const Wide count = type == Type::boolean ? 2 : Wide{1} << (8 * size_of(type));
    const Wide lowest = is_signed(type) ? -count / 2 : 0;
    return value >= lowest && value < lowest + count;
}

Type promoted(Type type) {
    return std::max(type, Type::signed_int);
}

// `Type` is ordered by rank, with each unsigned type after its signed one. The later of two therefore wins, unless it
// is signed and cannot hold all of the other.
Type common_type(Type left, Type right) {
    const Type lower = std::min(promoted(left), promoted(right));
    const Type higher = std::max(promoted(left), promoted(right));
    return lower == Type::unsigned_long && higher == Type::signed_long_long ? Type::unsigned_long_long : higher;
}

std::optional<Type> standard_typedef(std::string_view name) {
    if (name.starts_with("std::")) name.remove_prefix(5);
    return find_type(standard_typedefs, name);
}

std::optional<Type> type_named(std::string_view text) {
    std::vector<std::string_view> words;
    std::string joined;
    for (const Token& token : tokenize(text)) {
        if (token.text == "const" || token.text == "volatile") continue;
        words.push_back(token.text);
        joined += token.text;
    }
    if (words.empty()) return std::nullopt;
    if (const std::optional<Type> type = standard_typedef(joined)) return type;

    std::erase(words, "int");
    if (std::ranges::count(words, "char") == 0) std::erase(words, "signed");
    std::ranges::sort(words);
    std::string key;
    for (const std::string_view word : words) key.append(key.empty() ? "" : " ").append(word);
    return find_type(keyword_types, key);
}

}  // namespace gpudap::expr
