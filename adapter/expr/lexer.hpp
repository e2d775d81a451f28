// The lexer cuts any text into C++ tokens. It never fails, so it also serves for text that is not an expression.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace gpudap::expr {

/// A span holds offsets into a text. Its end is the first byte after it.
struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;

    std::string_view in(std::string_view text) const { return text.substr(begin, end - begin); }
    bool operator==(const Span&) const = default;
};

struct Token {
    enum class Kind : std::uint8_t {
        /// Keywords are words too, and so are the debugger's `$` variables.
        word,
        number,
        /// Single quotes hold a character, or the name of a file or symbol.
        quoted,
        string,
        symbol,
        unclosed_quote,
        end,
    };

    Kind kind = Kind::end;
    /// An alternative token has the text of the symbol that it stands for, so `and` is "&&".
    std::string_view text;
    Span span;
};

/// The tokens are views of `text`, which must outlive them. None of them has the kind `end`.
std::vector<Token> tokenize(std::string_view text);

/// This measures the bracketed part that `text` starts with. A bracket that is never closed takes the whole text.
std::size_t size_of_group(std::string_view text);

}  // namespace gpudap::expr
