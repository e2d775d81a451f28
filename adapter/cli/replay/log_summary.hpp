#pragma once

#include <ostream>
#include <string>

#include "recording/mi_log.hpp"

namespace gpudap::cli {

/// Prints the stops, moves of the focus and errors as it reads them. Gives the slowest commands, or nothing if the log
/// has no times. Throws Error if the log cannot be read.
std::string summarise(TextLines text, const recording::LogFormat& format, std::ostream& story);

}  // namespace gpudap::cli
