// The `gpu/...` requests on the wire, as docs/protocol.md lists them. Clients depend on these names.
#pragma once

#include <string_view>

#include "dap/gpu_commands.hpp"
#include "gpu/diagnosis/findings.hpp"
#include "json/field.hpp"

namespace gpudap::dap {

/// `word` is what follows `gpu/`. Throws json::InvalidField.
gpu::Command decode_gpu_request(std::string_view word, const json::Field& arguments);
json::Json encode_gpu_result(Session& session, const GpuResult& result);

/// Its paths must be the editor's already.
json::Json encode_finding(Session& session, const gpu::Finding& finding);

}  // namespace gpudap::dap
