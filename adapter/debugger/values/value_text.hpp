// These functions read the text of a value or of a type, as the debugger prints them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpudap::debugger {

inline constexpr std::string_view masked_note = " (unreliable: this lane is inactive)";
inline constexpr std::string_view invalid_container = "<not valid: it may not be constructed yet>";

/// This recognises the debugger's refusal to hold a value of that size.
bool is_too_large(std::string_view message);
/// This finds the address in a pointer's value, which may have a type before it and a string after it.
std::optional<std::uint64_t> address_in(std::string_view value);
/// This recognises the text for a reference that gives only the address of what it refers to.
bool is_bare_reference(std::string_view value);
/// A reference's value is its address, a colon and the value. Any other text is given whole.
std::string_view referent_of(std::string_view value);
/// This recognises a listed reference whose referent shows no number but zero.
bool is_reference_to_zeros(std::string_view value);
/// This builds an expression for what a reference refers to.
std::string referent_expression(std::string_view reference, bool on_host);
/// This reads the whole numbers in `{1, 2, 3}`. Text that holds anything else gives none.
std::vector<std::uint64_t> numbers_in(std::string_view value);

/// This rewrites each hexadecimal number outside quotes, in base 2 or 8.
std::string hexadecimal_as(std::string_view value, int base);

/// This cuts an expandable value's text short, since its children show the rest.
std::string summarise(std::string text);

/// This strips `const`, `volatile`, `struct` and `&` from around a type.
std::string_view bare_type(std::string_view type);
/// This tells whether the type is a few numbers that belong on one line, as float3, dim3 and a pair of 16-bit floats
/// are.
bool is_number_tuple(std::string_view bare);
/// This drops the alignment from a name such as `double4_32a`.
std::string_view without_alignment(std::string_view bare);
/// These two tests also accept a pair of such floats.
bool is_half(std::string_view bare);
bool is_bfloat(std::string_view bare);
float from_half(std::uint16_t bits);
float from_bfloat(std::uint16_t bits);
/// Plain gdb shows a 16-bit float as the struct that holds its bits. This writes each as the number that it is.
std::string decode_small_floats(std::string value, std::string_view bare);

/// The address may follow the name of an address space and a `#`.
bool starts_with_address(std::string_view value);

}  // namespace gpudap::debugger
