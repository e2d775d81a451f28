#include "debugger/values/device/pointer_text.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <ranges>
#include <utility>

#include "base/error.hpp"
#include "expr/lexer.hpp"
#include "expr/names.hpp"
#include "mi/machine.hpp"
#include "mi/text.hpp"

namespace gpudap::debugger {
namespace {

constexpr std::size_t most_characters_beside_pointer = 200;

struct TextBesidePointer {
    std::uint64_t address = 0;
    /// The span starts with the space before the text.
    expr::Span span;
    std::string* value = nullptr;
    backend::MemorySpace space = backend::MemorySpace::global;
    /// This is missing while the text stays as it is.
    std::optional<std::string> correction;
};

bool is_quotation(const expr::Token& token) {
    return token.kind == expr::Token::Kind::string || token.kind == expr::Token::Kind::quoted;
}

/// This gives the index after the `>` that closes the `<` at `at`.
std::size_t after_angles(const std::vector<expr::Token>& tokens, std::size_t at) {
    std::ptrdiff_t depth = 0;
    do {
        if (tokens[at].kind == expr::Token::Kind::symbol)
            depth += std::ranges::count(tokens[at].text, '<') - std::ranges::count(tokens[at].text, '>');
    } while (++at < tokens.size() && depth > 0);
    return at;
}

/// Such a text is like `"ab", 'c' <repeats 30 times>, "d"...`, and may end in an error in angle brackets.
std::size_t after_text(const std::vector<expr::Token>& tokens, std::size_t at) {
    const auto is = [&tokens](std::size_t index, std::string_view text) {
        return index < tokens.size() && tokens[index].text == text;
    };
    for (const std::size_t start = at; at < tokens.size();) {
        if (is(at, "<") &&
            (is(at + 1, "error") || (at > start && (is(at + 1, "repeats") || is(at + 1, "incomplete"))))) {
            // After a string, this counts the equal elements of an array.
            if (is(at + 1, "repeats") && tokens[at - 1].kind == expr::Token::Kind::string) break;
            at = after_angles(tokens, at);
        } else if (at == start ? is_quotation(tokens[at]) : tokens[at].text.starts_with('.')) {
            ++at;
        } else if (at > start && is(at, ",") && at + 1 < tokens.size() && is_quotation(tokens[at + 1])) {
            at += 2;
        } else {
            break;
        }
    }
    return at;
}

std::vector<TextBesidePointer> texts_in(std::string_view value) {
    std::vector<TextBesidePointer> found;
    if (value.find("0x") == std::string_view::npos) return found;
    const std::vector<expr::Token> tokens = expr::tokenize(value);
    for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
        if (!tokens[at].text.starts_with("0x")) continue;
        std::size_t first = at + 1;
        const bool has_symbol = tokens[first].text == "<" && after_text(tokens, first) == first;
        if (has_symbol) first = after_angles(tokens, first);
        const std::size_t end = after_text(tokens, first);
        // In hexadecimal, a character is a number with the character after it.
        const bool is_character = end > first && tokens[first].kind == expr::Token::Kind::quoted &&
                                  (end == first + 1 || tokens[at].text.size() <= 4);
        if (end == first || is_character) continue;
        found.push_back({mi::to_number<std::uint64_t>(tokens[at].text, 16).value_or(0),
                         {tokens[first - 1].span.end, tokens[end - 1].span.end}});
        at = end - 1;
    }
    return found;
}

std::string_view shown_by(const TextBesidePointer& text) {
    return mi::trim(text.span.in(*text.value));
}

/// The host reads the device's memory as zeros. A std::string's own pointer never leads there.
bool may_be_on_device(const TextBesidePointer& text) {
    const std::string_view before = std::string_view(*text.value).substr(0, text.value->rfind("0x", text.span.begin));
    return shown_by(text).size() <= 3 && shown_by(text).ends_with(R"("")") && !before.ends_with("_M_p = ");
}

Task<> keep_those_on_device(AddressFinder& finder, Context context, std::vector<TextBesidePointer>& texts) {
    std::erase_if(texts, [](const TextBesidePointer& text) { return !may_be_on_device(text); });
    std::vector<std::uint64_t> addresses(texts.size());
    std::ranges::transform(texts, addresses.begin(), &TextBesidePointer::address);
    std::vector<AddressFinder::Side> sides(texts.size(), AddressFinder::Side::host);
    try {
        sides = co_await finder.find(context, std::move(addresses));
    } catch (const Error& error) {
        if (error.id() != ErrorId::not_recorded) throw;
    }
    std::vector<TextBesidePointer> kept;
    for (std::size_t index = 0; index < texts.size(); ++index) {
        if (sides[index] == AddressFinder::Side::neither) texts[index].correction = " <freed, or never allocated>";
        texts[index].space = backend::MemorySpace::global;
        if (sides[index] != AddressFinder::Side::host) kept.push_back(texts[index]);
    }
    texts = std::move(kept);
}

Task<> read_from_device(Selection& selection, const backend::Memory& memory, Context context,
                        std::vector<TextBesidePointer*> unread) {
    // A read fails whole near the end of the memory.
    for (std::size_t size = most_characters_beside_pointer; size > 0 && !unread.empty(); size /= 4) {
        std::vector<mi::Command> reads;
        reads.reserve(unread.size());
        for (const TextBesidePointer* text : unread)
            reads.push_back(memory.read_memory(text->space, text->address, size));
        const std::vector<link::Reply> replies = co_await selection.read(context, std::move(reads));
        auto reply = replies.begin();
        for (TextBesidePointer* text : std::exchange(unread, {})) {
            const std::string bytes = mi::read_memory_bytes(reply->record.results);
            const std::size_t end = bytes.find('\0');
            if (!reply->failed())
                text->correction = " " + mi::quote(bytes.substr(0, end)) + (end == std::string::npos ? "..." : "");
            if ((reply++)->failed()) unread.push_back(text);
        }
    }
}

}  // namespace

std::string without_pointer_text(std::string_view value) {
    std::vector<expr::Replacement> removals;
    for (const TextBesidePointer& text : texts_in(value)) removals.push_back({text.span, ""});
    return expr::substitute(value, removals);
}

Task<> PointerText::correct(Context context, std::vector<Value> values) {
    if (!memory_.has_device_memory()) co_return;
    std::vector<TextBesidePointer> texts;
    for (const Value& value : values) {
        for (const TextBesidePointer& text : texts_in(*value.text))
            texts.push_back({text.address, text.span, value.text, value.space});
    }
    if (context.gpu_thread() == nullptr) co_await keep_those_on_device(addresses_, context, texts);

    std::vector<TextBesidePointer*> unread;
    for (TextBesidePointer& text : texts) {
        const bool is_wide = shown_by(text).find_first_of("LuU") == 0;
        if (!text.correction && !is_wide) unread.push_back(&text);
        text.correction = text.correction.value_or("");
    }
    co_await read_from_device(selection_, memory_, context, std::move(unread));
    for (const TextBesidePointer& text : std::views::reverse(texts))
        text.value->replace(text.span.begin, text.span.end - text.span.begin, text.correction.value_or(""));
}

}  // namespace gpudap::debugger
