#pragma once

#include "json/field.hpp"
#include "session/debuggee.hpp"

namespace gpudap::cli {

/// Adds to the report the diagnosis of the present stop, its stacks with their locals, and where the GPU's threads are.
/// What cannot be read becomes a note. It gives false if the diagnosis could not be made, so that the lack of a finding
/// proves nothing.
Task<bool> take_snapshot(session::Debuggee& debuggee, json::Json& report);

}  // namespace gpudap::cli
