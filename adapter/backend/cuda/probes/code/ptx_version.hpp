#pragma once

#include <string>
#include <string_view>

namespace gpudap::backend::probes {

/// From this version on, PTX can tell the assembler how often each block runs.
constexpr double version_with_frequencies = 9.0;

/// The result is 0 if the text names no version.
double version_of_ptx(std::string_view ptx);
/// The text must name a version.
std::string with_ptx_version(std::string ptx, double version);

}  // namespace gpudap::backend::probes
