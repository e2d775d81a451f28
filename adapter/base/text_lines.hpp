#pragma once

#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "mi/parser.hpp"

namespace gpudap {

inline constexpr std::size_t max_line_bytes = std::size_t{64} << 20;

/// The lines of a text in UTF-8 or UTF-16, as UTF-8, a little at a time. Its errors are `bad_recording`.
class TextLines {
public:
    /// Throws Error.
    static TextLines of_file(const std::string& path);
    static TextLines of_text(std::string_view bytes, std::string name);

    const std::string& name() const { return name_; }
    /// Valid until the next call. Throws Error for one that is too long.
    std::optional<std::string_view> next();
    /// The line last given is the last, and has no ending.
    bool is_unfinished() const { return is_unfinished_; }
    bool is_utf16() const { return high_byte_.has_value(); }

private:
    TextLines(std::unique_ptr<std::istream> stream, std::string name);
    std::string read(std::size_t size);
    void decode(std::string bytes);

    std::unique_ptr<std::istream> stream_;
    std::string name_;
    /// Which of each two it is, in UTF-16.
    std::optional<std::size_t> high_byte_;
    mi::LineSplitter lines_;
    bool is_unfinished_ = false;
};

}  // namespace gpudap
