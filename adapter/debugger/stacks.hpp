#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "debugger/selection.hpp"

#include "mi/frame.hpp"

namespace gpudap::debugger {

/// The stack of any thread, read once per stop unless a write comes between.
class Stacks {
public:
    struct Stack {
        /// From the innermost.
        std::vector<mi::Frame> frames;
        bool complete = false;
    };

    explicit Stacks(Selection& selection) : selection_(selection) {}

    /// At least the innermost `depth` frames, if there are that many.
    Task<Stack> stack(AnyThread thread, std::size_t depth);
    /// How many frames there are, without listing them.
    Task<std::size_t> depth(AnyThread thread);

    void forget();

private:
    void forget_if_written();

    Selection& selection_;
    std::map<std::string, Stack> stacks_;
    std::uint64_t writes_seen_ = 0;
};

}  // namespace gpudap::debugger
