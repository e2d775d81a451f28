#include "mi/parser.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "value_store.hpp"

namespace gpudap::mi {
namespace {

constexpr bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

constexpr std::array<bool, 256> name_characters = [] {
    std::array<bool, 256> table{};
    for (char c = '-'; c <= 'z'; ++c) table[c] = is_letter(c) || is_digit(c) || c == '-' || c == '_';
    return table;
}();

class Malformed : public std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Parses one line by recursive descent. When it throws, `position()` is the place of the fault.
class Scanner {
public:
    Scanner(std::string_view line, std::size_t position) : line_(line), at_(position) {}

    std::size_t position() const { return at_; }

    std::string_view name() {
        const std::size_t start = at_;
        std::size_t end = start;
        while (end < line_.size() && name_characters[static_cast<unsigned char>(line_[end])]) ++end;
        at_ = end;
        return {line_.data() + start, end - start};
    }

    std::string string() {
        std::optional<std::string> text = unquote(line_, at_);
        if (!text) throw Malformed("the string that starts here has no closing quote");
        return std::move(*text);
    }

    void read_results() {
        if (peek() != ',') {
            expect_end();
            return;
        }
        if (line_.size() > std::numeric_limits<std::uint32_t>::max()) throw Malformed("longer than 4 GiB");
        store_ = std::make_unique<ValueStore>(line_.size());
        line_ = store_->keep(line_);
        backslash_ = line_.find('\\');
        drafts_.reserve(usual_drafts);
        for (; take(','); ++whole_results_) field(0);
        // Some targets put bare words after a complete record. A quote or bracket there means that a value was cut.
        if (line_.find_first_of("\",{}[]=", at_) != std::string_view::npos) expect_end();
    }

    /// After a fault, this gives the fields that were whole.
    Value take_results() {
        if (!store_) return {};
        const Draft root = store_->keep(Value::Kind::tuple, std::span(drafts_).first(whole_results_));
        return ValueStore::finish(std::move(store_), root);
    }

    void expect_end() {
        skip_spaces();
        if (at_ != line_.size()) throw Malformed("expected the end of the record");
    }

private:
    using Draft = ValueStore::Draft;

    static constexpr std::size_t usual_drafts = 24;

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
    void field(std::size_t depth) {
        if (++values_ > max_values) throw Malformed("more than " + std::to_string(max_values) + " values");
        skip_spaces();
        const std::string_view field_name = name();
        if (field_name.empty()) {
            nameless_field(depth);
            return;
        }
        if (!take('=')) throw Malformed("expected '=' after '" + std::string(field_name.substr(0, 40)) + "'");
        value(field_name, depth);
    }

    void nameless_field(std::size_t depth) {
        if (peek() == '{' || peek() == '[') {
            value({}, depth);
            return;
        }
        if (peek() != '"') throw Malformed("expected a name or a value");
        const std::string_view text = kept_string();
        // Some front ends' logs quote the names too.
        if (take('=')) {
            value(text, depth);
        } else {
            drafts_.push_back(ValueStore::draft_of(text));
        }
    }

    std::string_view kept_string() {
        const std::size_t end = line_.find('"', at_ + 1);
        if (end < backslash_) {
            const std::size_t start = std::exchange(at_, end + 1) + 1;
            return {line_.data() + start, end - start};
        }
        const std::string_view text = store_->keep(string());
        backslash_ = line_.find('\\', at_);
        return text;
    }

    void value(std::string_view field_name, std::size_t depth) {
        const char opener = peek();
        if (opener != '"' && opener != '{' && opener != '[') throw Malformed("expected a string, a tuple or a list");
        const Draft draft = opener == '"' ? ValueStore::draft_of(kept_string()) : container(opener == '[', depth + 1);
        // The members are set one by one, because a whole copy stalls on the stores that have just made `draft`.
        Draft& added = drafts_.emplace_back();
        added.name = field_name;
        added.data = draft.data;
        added.size = draft.size;
        added.kind = draft.kind;
    }

    Draft container(bool is_list, std::size_t depth) {
        if (depth > max_nesting) throw Malformed("nested more than " + std::to_string(max_nesting) + " deep");
        ++at_;
        const char closer = is_list ? ']' : '}';
        const std::size_t first = drafts_.size();
        if (!take(closer)) {
            do field(depth);
            while (take(','));
            if (!take(closer)) throw Malformed(std::string("expected ',' or '") + closer + "'");
        }
        const Draft whole =
            store_->keep(is_list ? Value::Kind::list : Value::Kind::tuple, std::span(drafts_).subspan(first));
        drafts_.resize(first);
        return whole;
    }

    std::string_view line_;
    std::size_t at_;
    /// Knowing where the next backslash is spares a copy of each string that has no escape.
    std::size_t backslash_ = 0;
    std::size_t values_ = 0;
    std::size_t whole_results_ = 0;
    std::unique_ptr<ValueStore> store_;
    /// This holds the fields so far of every container that is open, outermost first.
    std::vector<Draft> drafts_;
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
        std::string name(scanner.name());
        scanner.read_results();
        Value results = scanner.take_results();
        if (sigil == '^') return ResultRecord{token, std::move(name), std::move(results)};
        return AsyncRecord{token, static_cast<AsyncRecord::Kind>(sigil), std::move(name), std::move(results)};
    } catch (const Malformed& fault) {
        return ParseError{line_number, scanner.position() + 1, fault.what(), std::string(line),
                          sigil == '^' ? token : std::nullopt};
    }
}

std::optional<AsyncRecord> parse_cut_stop(std::string_view line) {
    constexpr std::string_view opening = "*stopped,";
    if (line.size() < 2 || !opening.starts_with(line.substr(0, opening.size()))) return std::nullopt;
    Scanner scanner(line, std::min(line.size(), opening.size() - 1));
    try {
        scanner.read_results();
    } catch (const Malformed&) {  // NOLINT(bugprone-empty-catch): that is where it was cut.
    }
    return AsyncRecord{{}, AsyncRecord::Kind::exec, "stopped", scanner.take_results()};
}

void LineSplitter::feed(std::string_view bytes) {
    constexpr std::size_t long_line = std::size_t{1} << 20;
    buffer_.erase(0, line_start_);
    if (line_start_ > long_line) buffer_.shrink_to_fit();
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
