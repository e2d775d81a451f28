#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpudap::mi {

/// Builds one MI command. It owns all quoting: whatever goes in, `text()` is a single line holding one command.
/// Text that cannot be sent safely throws std::invalid_argument.
class Command {
public:
    /// `operation` comes without its leading dash, as in "break-insert".
    explicit Command(std::string_view operation);

    /// Adds an option or keyword from the caller's own source, such as "--all-values".
    Command& word(std::string_view keyword);
    /// Adds one argument from anywhere, and quotes it unless it is plainly safe.
    Command& argument(std::string_view text);
    Command& number(std::int64_t value);
    /// Adds the rest of the line unquoted, for the few commands that hand it to the console and would keep quotes as
    /// part of the value (`-gdb-set`, `-target-select`). The text may hold no control character.
    Command& verbatim(std::string_view text);

    /// The text has no token and no line ending.
    const std::string& text() const { return text_; }

private:
    std::string text_;
};

}  // namespace gpudap::mi
