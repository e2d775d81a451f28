#pragma once

#include <string>
#include <string_view>

namespace gpudap::debugger {

/// This mends two things in a value's text. GPU code that is not loaded yet lies at address 0, so the debugger names a
/// function beside each null or small pointer; that name goes. And a base class in GPU code gets its own name.
std::string without_misleading_names(std::string_view value);

}  // namespace gpudap::debugger
