#pragma once

#include <string>

#include "link/descriptor.hpp"

namespace gpudap::link {

/// A pseudo-terminal for the program. Without one, its output would cut MI records in two, and it would read the
/// debugger's commands as its input.
class Terminal {
public:
    /// Throws Error.
    Terminal();

    const std::string& path() const { return path_; }
    /// Gives the bytes that the program writes, unchanged.
    Descriptor take_output() { return std::move(master_); }

private:
    Descriptor master_;
    /// Held open so that the master reports no end before the program has started.
    Descriptor slave_;
    std::string path_;
};

}  // namespace gpudap::link
