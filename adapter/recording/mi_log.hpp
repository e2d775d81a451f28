// Reads the MI logs that other tools write. Nothing in one is ever run.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text_lines.hpp"

namespace gpudap::recording {

struct LogLine {
    bool is_command = false;
    /// As plain MI, with its token.
    std::string text;
    /// From any starting point.
    std::optional<double> seconds;
};

struct LogFormat {
    /// As in "a cppdbg log".
    std::string_view name;
    /// It adds a line, or goes on with the last, or does nothing.
    void (*read_line)(std::string_view, std::vector<LogLine>&);
};

/// Null if the text holds no MI record. Both throw Error.
const LogFormat* recognise_log(TextLines text);
void read_log(TextLines text, const LogFormat& format,
              const std::function<void(const LogLine& line, bool is_last)>& on_line);

}  // namespace gpudap::recording
