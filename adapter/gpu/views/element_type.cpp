#include "gpu/views/element_type.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <iterator>
#include <sstream>
#include <type_traits>

#include "base/words.hpp"
#include "debugger/values/value_text.hpp"
#include "mi/text.hpp"

namespace gpudap::gpu {
namespace {

using Scalar = ElementType::Scalar;

/// This reads the stored form of a number as the number.
template <typename Stored, auto convert = std::identity{}>
struct Decoder {
    static constexpr std::size_t size = sizeof(Stored);

    auto operator()(std::string_view bytes, std::size_t index) const {
        Stored stored{};
        std::memcpy(&stored, bytes.data() + (index * size), size);
        // The plus makes a number of a character.
        return +convert(stored);
    }
};

template <typename Signed, typename Action>
void with_integer(bool is_signed, Action action) {
    if (is_signed) return action(Decoder<Signed>{});
    action(Decoder<std::make_unsigned_t<Signed>>{});
}

template <typename Action>
void with_decoder(const ElementType& type, Action action) {
    if (type.scalar == Scalar::half) return action(Decoder<std::uint16_t, debugger::from_half>{});
    if (type.scalar == Scalar::bfloat) return action(Decoder<std::uint16_t, debugger::from_bfloat>{});
    if (type.scalar == Scalar::floating)
        return type.scalar_size == 4 ? action(Decoder<float>{}) : action(Decoder<double>{});
    const bool is_signed = type.scalar == Scalar::signed_integer;
    switch (type.scalar_size) {
        case 1: return with_integer<std::int8_t>(is_signed, action);
        case 2: return with_integer<std::int16_t>(is_signed, action);
        case 4: return with_integer<std::int32_t>(is_signed, action);
        default: return with_integer<std::int64_t>(is_signed, action);
    }
}

std::optional<Scalar> scalar_named(std::string_view name) {
    if (debugger::is_half(name)) return Scalar::half;
    if (debugger::is_bfloat(name)) return Scalar::bfloat;
    if (name == "float" || name == "double") return Scalar::floating;
    if (name == "bool") return Scalar::boolean;
    std::istringstream words{std::string(name)};
    for (std::string word; words >> word;) {
        if (!is_one_of(word, {"signed", "unsigned", "char", "short", "int", "long", "longlong", "uchar", "ushort",
                              "uint", "ulong", "ulonglong"}))
            return std::nullopt;
    }
    return name.starts_with('u') || name.find("unsigned") != std::string_view::npos ? Scalar::unsigned_integer
                                                                                    : Scalar::signed_integer;
}

}  // namespace

std::optional<ElementType> ElementType::of(std::string_view bare, std::size_t size) {
    std::size_t components = 1;
    while (bare.ends_with(']')) {
        const std::size_t open = bare.rfind('[');
        components *= mi::to_number<std::size_t>(bare.substr(open + 1, bare.size() - open - 2)).value_or(0);
        bare = mi::trim(bare.substr(0, open));
    }
    if (bare == "dim3") bare = "uint3";
    if (debugger::is_half(bare) || debugger::is_bfloat(bare)) {
        components = size / 2;
    } else if (debugger::is_number_tuple(bare)) {
        components *= static_cast<std::size_t>(bare.back() - '0');
        bare.remove_suffix(1);
    }
    const std::optional<Scalar> scalar = bare.empty() ? std::nullopt : scalar_named(bare);
    if (!scalar || components == 0 || size % components != 0) return std::nullopt;
    const std::size_t scalar_size = size / components;
    if (scalar_size != 1 && scalar_size != 2 && scalar_size != 4 && scalar_size != 8) return std::nullopt;
    return ElementType{*scalar, scalar_size, components};
}

void ElementType::count_in(std::string_view bytes, Statistics& statistics) const {
    with_decoder(*this, [&](auto number_at) {
        using Number = decltype(number_at(bytes, 0));
        using Limits = std::numeric_limits<Number>;
        Number least = Limits::has_infinity ? Limits::infinity() : Limits::max();
        Number greatest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
        std::uint64_t nans = 0;
        const std::size_t count = bytes.size() / number_at.size;
        for (std::size_t index = 0; index < count; ++index) {
            const Number number = number_at(bytes, index);
            nans += Limits::has_quiet_NaN && std::isnan(number) ? 1 : 0;
            // A NaN loses both comparisons.
            least = std::min(least, number);
            greatest = std::max(greatest, number);
        }
        statistics.nans += nans;
        if (nans == count) return;
        if (least <= statistics.least) statistics.minimum = fmt::to_string(least);
        if (greatest >= statistics.greatest) statistics.maximum = fmt::to_string(greatest);
        statistics.least = std::min<long double>(statistics.least, least);
        statistics.greatest = std::max<long double>(statistics.greatest, greatest);
    });
}

std::string ElementType::as_csv(std::string_view bytes) const {
    std::string text;
    with_decoder(*this, [&](auto number_at) {
        for (std::size_t index = 0; index < bytes.size() / number_at.size; ++index)
            fmt::format_to(std::back_inserter(text), "{}{}", number_at(bytes, index),
                           (index + 1) % components == 0 ? '\n' : ',');
    });
    return text;
}

std::string ElementType::as_npy(std::string bytes) const {
    if (scalar != Scalar::bfloat) return bytes;
    std::string widened(2 * bytes.size(), '\0');
    for (std::size_t at = 0; at < bytes.size(); at += 2) widened.replace((2 * at) + 2, 2, bytes, at, 2);
    return widened;
}

std::string ElementType::npy_header(std::uint64_t count) const {
    constexpr std::string_view kinds = "iubfff";
    constexpr std::size_t alignment = 64;
    const std::string magic("\x93NUMPY\x01\x00", 8);
    const std::string shape =
        components == 1 ? fmt::format("({},)", count) : fmt::format("({}, {})", count, components);
    std::string header =
        fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': {}, }}",
                    kinds[static_cast<std::size_t>(scalar)], scalar == Scalar::bfloat ? 4 : scalar_size, shape);
    header.append(alignment - 1 - ((magic.size() + 2 + header.size()) % alignment), ' ') += '\n';
    return magic + static_cast<char>(header.size() % 256) + static_cast<char>(header.size() / 256) + header;
}

}  // namespace gpudap::gpu
