// Text files in UTF-8 or UTF-16. The byte-order mark alone says which, and a text that has none is UTF-8.
#pragma once

#include <cstddef>
#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "mi/parser.hpp"

namespace gpudap {

inline constexpr std::size_t max_line_bytes = std::size_t{64} << 20;

/// Turns a stream of text into UTF-8, a piece at a time.
class TextDecoder {
public:
    /// Errors have the given `id`, and call the text `name`. UTF-16 with no mark is one.
    TextDecoder(std::unique_ptr<std::istream> stream, std::string name, ErrorId id);

    const std::string& name() const { return name_; }
    /// Gives the next piece, or nothing at the end of the stream.
    std::optional<std::string> next();

private:
    std::unique_ptr<std::istream> stream_;
    std::string name_;
    ErrorId id_;
    std::string (*read_piece_)(std::istream&) = nullptr;
};

/// Decodes a whole text at once, with the errors of TextDecoder.
std::string as_utf8(std::string_view bytes, std::string name, ErrorId id);

/// Gives the lines of a text as UTF-8, and holds only a little of it in memory. Every error is a `bad_recording`.
class TextLines {
public:
    static TextLines of_file(const std::string& path);
    static TextLines of_text(std::string_view bytes, std::string name);

    const std::string& name() const { return decoder_.name(); }
    /// The line is valid until the next call. One that is longer than `max_line_bytes` is an error.
    std::optional<std::string_view> next();
    /// Says whether the line last given is the text's last, and has no ending.
    bool is_unfinished() const { return is_unfinished_; }

private:
    TextLines(std::unique_ptr<std::istream> stream, std::string name);

    TextDecoder decoder_;
    mi::LineSplitter lines_;
    bool is_unfinished_ = false;
};
/// A number that is no character is left out.
std::string utf8_of(const std::u32string& letters);

}  // namespace gpudap
