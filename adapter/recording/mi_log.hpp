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
    /// The text is plain MI, with its token.
    std::string text;
    /// Times count from any starting point.
    std::optional<double> seconds;
};

struct LogFormat {
    /// The name fits into a sentence, as in "a cppdbg log".
    std::string_view name;
    /// The reader adds a line, goes on with the last one, or does nothing.
    void (*read_line)(std::string_view, std::vector<LogLine>&);
};

/// Gives null if the text holds no MI record. Text that cannot be read is an Error, here and below.
const LogFormat* recognise_log(TextLines text);
void read_log(TextLines text, const LogFormat& format,
              const std::function<void(const LogLine& line, bool is_last)>& on_line);

}  // namespace gpudap::recording
