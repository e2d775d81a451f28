#pragma once

#include <optional>
#include <string>
#include <vector>

#include "debugger/debugger.hpp"
#include "gpu/commands/command.hpp"

namespace gpudap::gpu {

/// With no count, the expression names one object, or an array or a container, which is then watched whole. An Error
/// says why the memory cannot be watched.
Task<debugger::WatchedGpuData> find_watched_data(debugger::Debugger& debugger, debugger::Context context,
                                                 BufferName name, std::optional<std::uint64_t> index = std::nullopt);

/// An access has touched this much of one watched element.
struct TouchedElement {
    std::uint64_t index = 0;
    /// This is a sentence with no full stop, such as "out[3] has changed from 0 to 5".
    std::string text;
    /// These are expressions for the values, and are empty unless the access has all of one number.
    std::string before;
    std::string after;
};

std::vector<TouchedElement> elements_touched(const debugger::WatchedGpuData& data, const backend::TouchedBytes& access,
                                             bool is_read);

}  // namespace gpudap::gpu
