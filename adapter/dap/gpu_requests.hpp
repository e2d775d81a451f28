#pragma once

#include <string_view>

#include "gpu/commands/command.hpp"
#include "json/field.hpp"

namespace gpudap::dap {

/// docs/protocol.md lists the arguments of each `gpu/...` request. `word` is what follows the slash.
gpu::Command decode_gpu_request(std::string_view word, const json::Field& arguments);

}  // namespace gpudap::dap
