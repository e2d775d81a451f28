#include "debugger/values/value_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/registry.hpp"
#include "base/words.hpp"
#include "expr/names.hpp"
#include "mi/text.hpp"

namespace gpudap::debugger {
namespace {

constexpr std::size_t longest_summary = 300;

std::optional<std::uint64_t> whole_number(std::string_view text) {
    // The user may have chosen any of the three output radixes.
    if (text.starts_with("0x")) return mi::to_number<std::uint64_t>(text, 16);
    return mi::to_number<std::uint64_t>(text, text.starts_with('0') ? 8 : 10);
}

}  // namespace

bool is_half(std::string_view bare) {
    return backend::float16_format_of(bare) == backend::Float16::half;
}

bool is_bfloat(std::string_view bare) {
    return backend::float16_format_of(bare) == backend::Float16::bfloat;
}

float from_half(std::uint16_t bits) {
    const int exponent = (bits >> 10) & 0x1f;
    const auto fraction = static_cast<float>(bits & 0x3ff);
    float size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    if (exponent == 0x1f) size = fraction == 0 ? INFINITY : NAN;
    return (bits & 0x8000) != 0 ? -size : size;
}

float from_bfloat(std::uint16_t bits) {
    return std::bit_cast<float>(std::uint32_t{bits} << 16);
}

std::optional<std::uint64_t> address_in(std::string_view value) {
    const std::size_t start = value.find("0x");
    if (start == std::string_view::npos) return std::nullopt;
    return mi::to_number<std::uint64_t>(value.substr(start, value.find_first_of(" :", start) - start), 16);
}

bool is_too_large(std::string_view message) {
    return message.find("max-value-size") != std::string_view::npos;
}

bool is_bare_reference(std::string_view value) {
    return value.starts_with('@') && starts_with_address(value.substr(1)) && value.find(": ") == std::string_view::npos;
}

std::string_view referent_of(std::string_view value) {
    const std::size_t colon = value.find(": ");
    return value.starts_with("@0x") && colon != std::string_view::npos ? value.substr(colon + 2) : value;
}

bool is_reference_to_zeros(std::string_view value) {
    const std::size_t colon = value.find(": ");
    if (!value.starts_with("@0x") || colon == std::string_view::npos) return false;
    const std::vector<expr::Token> tokens = expr::tokenize(value.substr(colon));
    for (std::size_t at = 1; at < tokens.size(); ++at) {
        const bool is_value = tokens[at].kind == expr::Token::Kind::number && tokens[at - 1].text != "repeats";
        if (is_value && whole_number(tokens[at].text) != 0) return false;
    }
    return true;
}

std::string referent_expression(std::string_view reference, bool on_host) {
    // On a GPU, the debugger may take a reference's address in the wrong address space, but its type is right.
    return on_host ? fmt::format("*&({})", reference) : fmt::format("(__typeof__(*&({0})))({0})", reference);
}

std::string hexadecimal_as(std::string_view value, int base) {
    std::vector<expr::Replacement> numbers;
    const std::vector<expr::Token> tokens = expr::tokenize(value);
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        const bool is_payload = at >= 2 && tokens[at - 2].text == "nan";
        const std::optional<std::uint64_t> number =
            tokens[at].text.starts_with("0x") && !is_payload ? whole_number(tokens[at].text) : std::nullopt;
        if (number)
            numbers.push_back(
                {tokens[at].span, base == 2 ? fmt::format("{:#b}", *number) : fmt::format("{:#o}", *number)});
    }
    return expr::substitute(value, numbers);
}

std::vector<std::uint64_t> numbers_in(std::string_view value) {
    std::vector<std::uint64_t> numbers;
    constexpr std::string_view separators = "{}, \t\r\n";
    for (std::size_t start = value.find_first_not_of(separators); start != std::string_view::npos;) {
        const std::size_t end = value.find_first_of(separators, start);
        const std::optional<std::uint64_t> number = whole_number(value.substr(start, end - start));
        start = value.find_first_not_of(separators, end);
        if (!number) return {};
        numbers.push_back(*number);
    }
    return numbers;
}

std::string summarise(std::string text) {
    if (text.size() <= longest_summary) return text;
    std::size_t size = longest_summary;
    while (size > 0 && (static_cast<unsigned char>(text[size]) & 0xc0) == 0x80) --size;
    text.resize(size);
    return text + "...";
}

std::string_view bare_type(std::string_view type) {
    for (const std::string_view word : {"const ", "volatile ", "struct "}) {
        if (type.starts_with(word)) type.remove_prefix(word.size());
    }
    return type.substr(0, type.find_last_not_of("& ") + 1);
}

std::string_view without_alignment(std::string_view bare) {
    return bare.ends_with("4_16a") || bare.ends_with("4_32a") ? bare.substr(0, bare.rfind('_')) : bare;
}

bool is_number_tuple(std::string_view bare) {
    bare = without_alignment(bare);
    if (bare == "dim3" || is_half(bare) || is_bfloat(bare)) return true;
    if (bare.empty() || bare.back() < '1' || bare.back() > '4') return false;
    bare.remove_suffix(1);
    if (bare.starts_with('u')) bare.remove_prefix(1);
    return is_one_of(bare, {"char", "short", "int", "long", "longlong", "float", "double"});
}

std::string decode_small_floats(std::string value, std::string_view bare) {
    constexpr std::string_view opening = "{__x = ";
    bare = mi::trim(bare.substr(0, bare.find('[')));
    if (!is_half(bare) && !is_bfloat(bare)) return value;
    for (std::size_t at = value.find(opening); at != std::string::npos; at = value.find(opening, at + 1)) {
        const std::size_t digits = at + opening.size();
        const std::size_t close = value.find('}', digits);
        const std::optional<std::uint64_t> bits = whole_number(std::string_view(value).substr(digits, close - digits));
        if (!bits || close == std::string::npos) continue;
        const float number = is_half(bare) ? from_half(static_cast<std::uint16_t>(*bits))
                                           : from_bfloat(static_cast<std::uint16_t>(*bits));
        // A debugger that knows these types prints as many digits.
        value.replace(at, close + 1 - at, fmt::format("{:.{}g}", number, is_half(bare) ? 5 : 4));
    }
    return value;
}

bool starts_with_address(std::string_view value) {
    const std::size_t name_end = std::min(value.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"), value.size());
    return value.starts_with("0x") || value.substr(name_end).starts_with("#0x");
}

}  // namespace gpudap::debugger
