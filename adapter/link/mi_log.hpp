// Reads the MI logs that other tools write. Nothing in one is ever run.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpudap::link {

struct LogLine {
    bool is_command = false;
    /// As plain MI, with its token.
    std::string text;
    /// From any starting point.
    std::optional<double> seconds;
};

struct MiLog {
    /// As in "a cppdbg log".
    std::string_view format;
    std::vector<LogLine> lines;
};

/// Bytes as UTF-8 with no byte-order mark, from that or from UTF-16.
std::string decode_text(std::string_view bytes);
/// Recognises the format. Nothing if the text holds no MI record.
std::optional<MiLog> parse_mi_log(std::string_view text);

}  // namespace gpudap::link
