#pragma once

#include <string>
#include <string_view>

#include "backend/interfaces/messages.hpp"
#include "mi/parser.hpp"

namespace gpudap::debugger {

/// This filter drops the debugger's running commentary on stops and threads. The editor shows those itself, and the
/// user never sees some of the stops. Warnings and all else get through.
class ChatterFilter {
public:
    explicit ChatterFilter(const backend::Messages& messages) : messages_(messages) {}

    /// The result is the lines that this piece of console text completes, if they are worth showing.
    std::string pass(std::string_view text);

private:
    const backend::Messages& messages_;
    mi::LineSplitter lines_;
};

/// This drops the source lines from a warning. The debugger notes there each line that it cannot print.
std::string without_source_lines(std::string_view text);

}  // namespace gpudap::debugger
