#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/text_lines.hpp"
#include "mi/parser.hpp"

namespace gpudap::link {

/// Cuts the debugger's output into lines. A line that is too long is dropped, and a short one stands for it.
class MiLines {
public:
    void feed(std::string_view bytes);
    /// The line is valid until the next call.
    std::optional<std::string_view> next();
    /// Gives the start of a line that has no end yet.
    std::string_view rest() const { return lines_.rest(); }

private:
    mi::LineSplitter lines_;
    bool is_dropping_ = false;
    std::string stand_in_;
};

}  // namespace gpudap::link
