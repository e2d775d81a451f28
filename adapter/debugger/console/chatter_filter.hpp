#pragma once

#include <string>
#include <string_view>

#include "backend/interfaces/messages.hpp"
#include "mi/parser.hpp"

namespace gpudap::debugger {

/// This filter drops the debugger's running commentary on stops, threads and breakpoints. The editor shows those
/// itself, and the user never sees some of the stops. All else gets through, such as the output of a `dprintf`.
class ChatterFilter {
public:
    explicit ChatterFilter(const backend::Messages& messages) : messages_(messages) {}

    /// The result is the lines that this piece of console text completes, if they are worth showing. Where API errors
    /// stop the program, the stop gives the driver's reason, and the rest of its log is about calls that did no harm.
    std::string pass_console(std::string_view text, bool api_errors_stop);
    /// The result is the lines of these warnings that are worth showing.
    std::string pass_warnings(std::string_view text);
    /// The debugger has said all that it will of this halt.
    void on_halt();

private:
    bool is_console_chatter(std::string_view line);

    const backend::Messages& messages_;
    mi::LineSplitter lines_;
    /// The report of a halt opens with an empty line, so those wait for the line that follows.
    std::string empty_lines_;
    bool is_in_advice_on_scripts_ = false;
    bool is_in_report_ = false;
    bool drops_next_warning_ = false;
};

}  // namespace gpudap::debugger
