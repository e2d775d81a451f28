#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "debugger/debugger.hpp"
#include "gpu/buffers/buffer.hpp"
#include "gpu/buffers/element_type.hpp"
#include "gpu/commands/command.hpp"

namespace gpudap::gpu {

struct Dumped {
    /// The path is empty if nothing was written, because of the limit.
    std::string path;
    std::uint64_t count = 0;
    Shape shape;
    std::string type;
    /// Only elements that are numbers have statistics.
    std::optional<Statistics> statistics;
};

/// This reads a buffer, and gives `write` the bytes of the file that `command` names, piece by piece. An Error says why
/// a buffer cannot be read.
Task<Dumped> dump(debugger::Debugger& debugger, debugger::Context context, DumpCommand command,
                  std::function<void(std::string_view)> write, Work& work);

}  // namespace gpudap::gpu
