#pragma once

#include <ostream>
#include <string>

namespace gpudap::cli {

/// Goes through a recording as an editor would, and prints each stop with its focus, stack and locals, and the
/// program's output between them. Returns false if the launch in it fails; throws Error if it is not a recording.
bool print_stops(const std::string& file, std::ostream& out);

}  // namespace gpudap::cli
