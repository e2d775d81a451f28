// What can be told from the text of a value or of a type, as the debugger prints them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpudap::debugger {

/// The address in a pointer's value, which may have a type before it and a string after it.
std::optional<std::uint64_t> address_in(std::string_view value);
/// As in `0x10 "text"`, or with an error where the text would be.
bool shows_text_behind_pointer(std::string_view value);
/// The whole numbers in `{1, 2, 3}`; none if it holds anything else.
std::vector<std::uint64_t> numbers_in(std::string_view value);

/// The start of an expandable value's text, since its children show the rest.
std::string summarise(std::string text);

/// Without `const`, `volatile`, `struct` and `&` around it.
std::string_view bare_type(std::string_view type);
/// Whether the type is a few numbers that belong on one line, as float3, dim3 and a pair of 16-bit floats are.
bool is_number_tuple(std::string_view bare);
/// One such 16-bit float, or a pair.
bool is_half(std::string_view bare);
bool is_bfloat(std::string_view bare);
float from_half(std::uint16_t bits);
float from_bfloat(std::uint16_t bits);
/// Plain gdb shows a 16-bit float as the struct that holds its bits. This writes each as the number that it is.
std::string decode_small_floats(std::string value, std::string_view bare);

/// As a pointer's value does. The address may follow the name of a space and a `#`.
bool starts_with_address(std::string_view value);

}  // namespace gpudap::debugger
