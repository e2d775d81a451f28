// The vendors share these names for their functions on 16-bit floats, so no debugger needs to be asked for them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "expr/maths.hpp"

namespace gpudap::backend {

std::optional<expr::MathsFunction> device_maths_function(std::string_view name);

/// A 16-bit float that the debugger takes for a struct has its bits in this member.
std::string_view member_with_bits();

/// Whether the system or a vendor's toolkit defines its maths functions in that file.
bool is_maths_library_header(std::string_view path);

/// Names the function that makes a 16-bit float of this type from its bits. The name is empty for any other type.
std::string_view conversion_from_bits(std::string_view type);
/// Spells a conversion that `device_maths_function` knows, and that takes either kind of 16-bit float.
std::string float16_as_float(std::string_view object);

}  // namespace gpudap::backend
