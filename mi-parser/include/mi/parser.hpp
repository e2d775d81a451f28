// Parses the output of GDB/MI versions 2, 3 and 4.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "mi/record.hpp"

namespace gpudap::mi {

/// Tuples and lists nested deeper than this are a parse error, not a stack overflow.
inline constexpr std::size_t max_nesting = 200;
/// A record with more values than this is a parse error, since each takes about 100 bytes while it is read.
inline constexpr std::size_t max_values = 2'000'000;

/// Parses one line, given without its line ending.
Record parse_line(std::string_view line, std::size_t line_number = 1);

/// Reads the fields that are whole in a `*stopped` record that has been cut short. Gives nothing for any other line.
std::optional<AsyncRecord> parse_cut_stop(std::string_view line);

/// Cuts a byte stream into lines that end in LF or CRLF, however the stream is split.
class LineSplitter {
public:
    void feed(std::string_view bytes);
    /// Marks the end of input, after which a last line with no ending counts too.
    void finish();
    /// The line stays valid until the next `feed` or `finish`.
    std::optional<std::string_view> next();
    /// Gives what follows the lines that have been taken.
    std::string_view rest() const { return std::string_view(buffer_).substr(line_start_); }

private:
    std::string buffer_;
    std::size_t line_start_ = 0;
    /// No line ending lies in [line_start_, scanned_), so a long line that arrives in pieces is scanned once.
    std::size_t scanned_ = 0;
};

/// Parses a stream piece by piece: `feed` it bytes as they come, and call `next` until it gives nothing.
class Parser {
public:
    void feed(std::string_view bytes) { lines_.feed(bytes); }
    void finish() { lines_.finish(); }
    std::optional<Record> next();

private:
    LineSplitter lines_;
    std::size_t line_number_ = 0;
};

}  // namespace gpudap::mi
