// This file describes C++'s arithmetic types as 64-bit Linux and its GPUs have them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gpudap::expr {

/// This type holds every value of every integer type.
using Wide = __int128;

enum class Type : std::uint8_t {
    boolean,
    plain_char,
    signed_char,
    unsigned_char,
    signed_short,
    unsigned_short,
    signed_int,
    unsigned_int,
    signed_long,
    unsigned_long,
    signed_long_long,
    unsigned_long_long,
    single_float,
    double_float,
};

inline bool is_floating(Type type) {
    return type >= Type::single_float;
}
bool is_signed(Type type);
/// The size is in bytes.
int size_of(Type type);
/// The type must be an integer type.
bool can_hold(Type type, Wide value);

/// This applies the integral promotions.
Type promoted(Type type);
/// This applies the usual arithmetic conversions.
Type common_type(Type left, Type right);

/// This knows `size_t`, `uint32_t` and their kin, with or without `std::`.
std::optional<Type> standard_typedef(std::string_view name);
/// This reads the text of a type, such as "const long unsigned". A pointer or a type of the program's gives nothing.
std::optional<Type> type_named(std::string_view text);

}  // namespace gpudap::expr
