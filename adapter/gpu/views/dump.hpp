#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "debugger/debugger.hpp"
#include "gpu/commands/command.hpp"
#include "gpu/views/element_type.hpp"

namespace gpudap::gpu {

struct Dumped {
    std::string path;
    std::uint64_t count = 0;
    std::string type;
    /// Missing if the elements are not numbers.
    std::optional<Statistics> statistics;
};

/// Reads a buffer, and gives `write` the bytes of the file that `command` names, piece by piece. Throws Error.
Task<Dumped> dump(debugger::Debugger& debugger, debugger::Context context, DumpCommand command,
                  std::function<void(std::string_view)> write, Work& work);

}  // namespace gpudap::gpu
