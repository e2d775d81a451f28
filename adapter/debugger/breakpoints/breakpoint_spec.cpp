#include "debugger/breakpoints/breakpoint_spec.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/error.hpp"
#include "base/words.hpp"
#include "expr/lexer.hpp"

namespace gpudap::debugger {
namespace {

/// The result is the expression in the braces that `text` starts with.
std::string_view braced_part(std::string_view text) {
    const std::string_view group = text.substr(0, expr::size_of_group(text));
    if (group.ends_with('}')) return group.substr(1, group.size() - 2);
    throw Error(ErrorId::invalid_request, "The log message has a '{' that is never closed. Write '{{' for a brace.");
}

}  // namespace

HitCondition HitCondition::parse(std::string_view text) {
    text = mi::trim(text);
    if (text.empty()) return {};
    const std::string_view symbol = text.substr(0, text.find_first_not_of("<>=%"));
    if (const auto number = mi::to_number<std::uint32_t>(mi::trim(text.substr(symbol.size())))) {
        const std::uint64_t count = *number;
        if (symbol == ">") return {Test::at_least, count + 1};
        if (symbol == ">=") return {Test::at_least, count};
        if (symbol == "<" && count > 1) return {Test::at_most, count - 1};
        if (symbol == "<=" && count > 0) return {Test::at_most, count};
        if (symbol == "%" && count > 0) return {Test::multiple_of, count};
        if (is_one_of(symbol, {"", "=", "=="}) && count > 0) return {Test::exactly, count};
    }
    throw Error(ErrorId::invalid_request,
                fmt::format("'{}' is not a hit count that can be met. Write 5, >= 5, > 5, < 5, <= 5 or % 5; the first "
                            "hit is 1.",
                            text));
}

bool HitCondition::admits(std::uint64_t hit) const {
    switch (test) {
        case Test::at_least: return hit >= count;
        case Test::at_most: return hit <= count;
        case Test::exactly: return hit == count;
        case Test::multiple_of: break;
    }
    return hit % count == 0;
}

std::vector<LogPiece> parse_log_message(std::string_view text) {
    std::vector<LogPiece> pieces;
    while (!text.empty()) {
        const bool escaped = is_one_of(text.substr(0, 2), {"{{", "}}", "\\{", "\\}"});
        if (text[0] == '{' && !escaped) {
            pieces.push_back({std::string(braced_part(text)), true});
            text.remove_prefix(pieces.back().text.size() + 2);
            continue;
        }
        if (pieces.empty() || pieces.back().is_expression) pieces.emplace_back();
        pieces.back().text += text[escaped ? 1 : 0];
        text.remove_prefix(escaped ? 2 : 1);
    }
    return pieces;
}

std::string WatchedGpuData::to_id() const {
    std::vector<std::string> lengths;
    lengths.reserve(shape.size());
    for (const std::uint64_t length : shape) lengths.push_back(backend::spell_number(length));
    return backend::spell_fields({{"gpu", backend::spell_range(range)},
                                  {"kernel", mi::quote(kernel)},
                                  {"name", mi::quote(name)},
                                  {"shape", backend::spell_list(lengths)},
                                  {"type", mi::quote(element_type)},
                                  {"size", backend::spell_number(element_size)}});
}

std::optional<WatchedGpuData> WatchedGpuData::from_id(std::string_view id) {
    const mi::Value fields = backend::fields_in(id);
    const auto read_length = [](const mi::Value& length) { return length.number<std::uint64_t>().value_or(0); };
    WatchedGpuData data{
        backend::read_range(fields["gpu"]),          fields["kernel"].text(), fields["name"].text(),
        mi::read_each(fields["shape"], read_length), fields["type"].text(),   backend::number_in(fields, "size")};
    if (data.range.size == 0 || data.element_size == 0 || std::ranges::count(data.shape, 0) > 0) return std::nullopt;
    return data;
}

}  // namespace gpudap::debugger
