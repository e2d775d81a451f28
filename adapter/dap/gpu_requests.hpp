#pragma once

#include <string_view>

#include "gpu/commands/command.hpp"
#include "json/field.hpp"

namespace gpudap::dap {

/// Reads the arguments of a `gpu/...` request, as docs/protocol.md lists them. `word` is what follows the slash.
gpu::Command decode_gpu_request(std::string_view word, const json::Field& arguments);

}  // namespace gpudap::dap
