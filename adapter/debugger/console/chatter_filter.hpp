#pragma once

#include <string>
#include <string_view>

#include "backend/interfaces/messages.hpp"
#include "mi/parser.hpp"

namespace gpudap::debugger {

/// Drops the debugger's running commentary on stops and threads. The editor shows those itself, and some of the stops
/// are ones that the user never sees. Warnings and all else get through.
class ChatterFilter {
public:
    explicit ChatterFilter(const backend::Messages& messages) : messages_(messages) {}

    /// The whole lines worth showing that this piece of console text completes.
    std::string pass(std::string_view text);

private:
    const backend::Messages& messages_;
    mi::LineSplitter lines_;
};

/// The same for the debugger's warnings, where it notes each source line that it cannot print.
std::string without_source_lines(std::string_view text);

}  // namespace gpudap::debugger
