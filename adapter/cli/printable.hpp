#pragma once

#include <fmt/format.h>

#include <string>

namespace gpudap::cli {

/// A recording or a log is someone else's text, and must not drive the reader's terminal.
inline std::string printable(const std::string& text) {
    std::string shown;
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        shown += (byte < 0x20 && c != '\t') || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
    }
    return shown;
}

/// This is like `printable`, but keeps line ends.
inline std::string printable_lines(const std::string& text) {
    std::string shown;
    for (const char c : text) shown += c == '\n' ? "\n" : printable(std::string(1, c));
    return shown;
}

}  // namespace gpudap::cli
