#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "debugger/debugger.hpp"
#include "gpu/buffers/buffer.hpp"
#include "gpu/commands/command.hpp"

namespace gpudap::gpu {

struct Found {
    struct Match {
        std::uint64_t index = 0;
        /// Only an element that is made of numbers has its text here.
        std::string value;
    };

    std::uint64_t count = 0;
    Shape shape;
    std::string type;
    /// All matches are counted, and the first thousand listed.
    std::uint64_t matches = 0;
    std::vector<Match> first;
    /// The condition has no value for so many elements.
    std::uint64_t undecided = 0;
    std::uint64_t first_undecided = 0;
};

/// An Error says why the buffer cannot be read, or the condition tested.
Task<Found> find_matches(debugger::Debugger& debugger, debugger::Context context, FindCommand command, Work& work);

}  // namespace gpudap::gpu
