// The `gpu/...` requests on the wire, as docs/protocol.md lists them. Clients depend on these names.
#pragma once

#include <string_view>

#include "dap/gpu_commands.hpp"
#include "gpu/diagnosis/findings.hpp"
#include "protocol/field.hpp"

namespace gpudap::dap {

/// `word` is what follows `gpu/`. Throws protocol::InvalidField.
gpu::Command decode_gpu_request(std::string_view word, const protocol::Field& arguments);
protocol::Json encode_gpu_result(Session& session, const GpuResult& result);

/// Its paths must be the editor's already.
protocol::Json encode_finding(Session& session, const gpu::Finding& finding);

}  // namespace gpudap::dap
