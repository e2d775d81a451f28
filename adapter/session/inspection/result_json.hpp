// These functions turn GPU results into data for the `gpu/...` requests and triage's reports. Users depend on the
// names, which docs/protocol.md lists. `first_line` is the number of a file's first line, 1 or 0.
#pragma once

#include "gpu/diagnosis/findings.hpp"
#include "json/field.hpp"
#include "session/inspection/gpu_commands.hpp"
#include "session/sources/sources.hpp"

namespace gpudap::session {

json::Json to_json(const GpuResult& result, Sources& sources, int first_line = 1);
json::Json to_json(const gpu::Finding& finding, const Sources& sources, int first_line = 1);

}  // namespace gpudap::session
