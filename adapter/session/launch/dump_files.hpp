#pragma once

#include <memory>
#include <string>

#include "base/files.hpp"
#include "debugger/run/target.hpp"

namespace gpudap::session {

/// This points the target at an unpacked copy of each of its dumps that is gzipped. The copies last as long as the
/// result, which is null if there are none. A dump that cannot be unpacked is an Error.
std::unique_ptr<PrivateFolder> unpack_dumps(debugger::Target& target);

/// This throws Error if a GPU's dump ends before its table of sections, since that would crash the debugger.
void require_finished_dump(const std::string& path, std::string_view how_to_avoid);

}  // namespace gpudap::session
