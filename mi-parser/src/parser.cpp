#include "mi/parser.hpp"

#include <stdexcept>
#include <utility>
#include <vector>

namespace gpudap::mi {
namespace {

bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool is_name_character(char c) {
    return is_letter(c) || is_digit(c) || c == '-' || c == '_';
}

class Malformed : public std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Recursive descent over one line. Where it throws, `position()` is the place of the fault.
class Scanner {
public:
    Scanner(std::string_view line, std::size_t position) : line_(line), at_(position) {}

    std::size_t position() const { return at_; }

    std::string name() {
        const std::size_t start = at_;
        while (is_name_character(peek())) ++at_;
        return std::string(line_.substr(start, at_ - start));
    }

    std::string string() {
        std::optional<std::string> text = unquote(line_, at_);
        if (!text) throw Malformed("the string that starts here has no closing quote");
        return std::move(*text);
    }

    Value results() {
        std::vector<Field> fields;
        while (take(',')) fields.push_back(field(0));
        // Some targets put bare words after a complete record. A quote or bracket there means that a value was cut.
        const bool bare_words = line_.find_first_of("\",{}[]=", at_) == std::string_view::npos;
        if (fields.empty() || !bare_words) expect_end();
        return {Value::Kind::tuple, std::move(fields)};
    }

    void expect_end() {
        skip_spaces();
        if (at_ != line_.size()) throw Malformed("expected the end of the record");
    }

private:
    char peek() const { return at_ < line_.size() ? line_[at_] : '\0'; }

    bool take(char c) {
        if (peek() != c) return false;
        ++at_;
        return true;
    }

    void skip_spaces() {
        while (peek() == ' ') ++at_;
    }

    // Any field may be nameless: mi2 lists breakpoint locations so, and `script` is a tuple of strings until mi4.
    Field field(std::size_t depth) {
        skip_spaces();
        if (peek() == '{' || peek() == '[') return {{}, value(depth)};
        if (peek() == '"') {
            std::string text = string();
            // Some front ends' logs quote the names too.
            if (take('=')) return {std::move(text), value(depth)};
            return {{}, Value(std::move(text))};
        }
        std::string field_name = name();
        if (field_name.empty()) throw Malformed("expected a name or a value");
        if (!take('=')) throw Malformed("expected '=' after '" + field_name + "'");
        return {std::move(field_name), value(depth)};
    }

    Value value(std::size_t depth) {
        if (peek() == '"') return Value(string());
        if (peek() == '{') return container(Value::Kind::tuple, '}', depth + 1);
        if (peek() == '[') return container(Value::Kind::list, ']', depth + 1);
        throw Malformed("expected a string, a tuple or a list");
    }

    Value container(Value::Kind kind, char closer, std::size_t depth) {
        if (depth > max_nesting) throw Malformed("nested more than " + std::to_string(max_nesting) + " deep");
        ++at_;
        std::vector<Field> fields;
        if (take(closer)) return {kind, {}};
        fields.push_back(field(depth));
        while (take(',')) fields.push_back(field(depth));
        if (!take(closer)) throw Malformed(std::string("expected ',' or '") + closer + "'");
        return {kind, std::move(fields)};
    }

    std::string_view line_;
    std::size_t at_;
};

}  // namespace

Record parse_line(std::string_view line, std::size_t line_number) {
    if (line.starts_with("(gdb)") && trim(line) == "(gdb)") return Prompt{};

    std::size_t digits = 0;
    while (digits < line.size() && is_digit(line[digits])) ++digits;
    if (digits + 1 >= line.size()) return TextLine{std::string(line)};

    // The character after the sigil tells a record from text such as "*** stack smashing" or "1+2".
    const char sigil = line[digits];
    const char first = line[digits + 1];
    const bool stream = std::string_view("~@&").find(sigil) != std::string_view::npos && first == '"' && digits == 0;
    const bool named = std::string_view("^*+=").find(sigil) != std::string_view::npos && is_letter(first);
    if (!stream && !named) return TextLine{std::string(line)};

    const std::optional<Token> token = to_number<Token>(line.substr(0, digits));
    if (digits > 0 && !token) return ParseError{line_number, 1, "the token is too large", std::string(line), {}};

    Scanner scanner(line, digits + 1);
    try {
        if (stream) {
            std::string text = scanner.string();
            scanner.expect_end();
            return StreamRecord{static_cast<StreamRecord::Kind>(sigil), std::move(text)};
        }
        std::string name = scanner.name();
        Value results = scanner.results();
        if (sigil == '^') return ResultRecord{token, std::move(name), std::move(results)};
        return AsyncRecord{token, static_cast<AsyncRecord::Kind>(sigil), std::move(name), std::move(results)};
    } catch (const Malformed& fault) {
        return ParseError{line_number, scanner.position() + 1, fault.what(), std::string(line),
                          sigil == '^' ? token : std::nullopt};
    }
}

void LineSplitter::feed(std::string_view bytes) {
    buffer_.erase(0, line_start_);
    scanned_ -= line_start_;
    line_start_ = 0;
    buffer_ += bytes;
}

void LineSplitter::finish() {
    if (line_start_ < buffer_.size() && buffer_.back() != '\n') buffer_ += '\n';
}

std::optional<std::string_view> LineSplitter::next() {
    const std::size_t end = buffer_.find('\n', scanned_);
    if (end == std::string::npos) {
        scanned_ = buffer_.size();
        return std::nullopt;
    }
    std::string_view line = std::string_view(buffer_).substr(line_start_, end - line_start_);
    if (line.ends_with('\r')) line.remove_suffix(1);
    line_start_ = scanned_ = end + 1;
    return line;
}

std::optional<Record> Parser::next() {
    const std::optional<std::string_view> line = lines_.next();
    if (!line) return std::nullopt;
    return parse_line(*line, ++line_number_);
}

}  // namespace gpudap::mi
