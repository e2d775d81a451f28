#include "backend/probe_messages.hpp"

#include <fmt/format.h>

#include "mi/parser.hpp"
#include "mi/text.hpp"

namespace gpudap::backend {

std::string spell_fields(Fields fields) {
    std::string text;
    for (const auto& [name, value] : fields) text += fmt::format("{}{}={}", text.empty() ? "" : ",", name, value);
    return text;
}

std::string spell_tuple(Fields fields) {
    return "{" + spell_fields(fields) + "}";
}

std::string spell_list(const std::vector<std::string>& items) {
    return fmt::format("[{}]", fmt::join(items, ","));
}

std::string spell_number(std::uint64_t number) {
    return fmt::format("\"{}\"", number);
}

std::uint64_t number_in(const mi::Value& tuple, std::string_view field) {
    return tuple[field].number<std::uint64_t>().value_or(0);
}

mi::Value fields_in(std::string_view text) {
    const mi::Record record = mi::parse_line("^done," + std::string(text));
    const auto* const result = std::get_if<mi::ResultRecord>(&record);
    return result != nullptr ? result->results : mi::Value();
}

std::string spell_request(const ProbeRequest& request) {
    if (request.monitoring != 0)
        return spell_tuple({{"id", spell_number(request.id)}, {"monitoring", spell_number(request.monitoring)}});
    std::vector<std::string> pieces;
    pieces.reserve(request.log_message.size());
    for (const LogPiece& piece : request.log_message)
        pieces.push_back(spell_tuple({{piece.is_expression ? "expression" : "text", mi::quote(piece.text)}}));
    const auto* const line = std::get_if<mi::SourceLine>(&request.place);
    return spell_tuple({{"id", spell_number(request.id)},
                        {"name", mi::quote(request.name)},
                        {"place", mi::quote(line != nullptr ? line->file : std::get<std::string>(request.place))},
                        {"line", spell_number(line != nullptr ? line->line : 0)},
                        {"condition", mi::quote(request.condition)},
                        {"message", spell_list(pieces)}});
}

ProbeRequest read_request(const mi::Value& tuple) {
    const auto read_piece = [](const mi::Value& piece) {
        return LogPiece{piece["text"].text() + piece["expression"].text(), piece.has("expression")};
    };
    ProbeRequest request{
        tuple["place"].text(),  tuple["condition"].text(), mi::read_each(tuple["message"], read_piece),
        number_in(tuple, "id"), tuple["name"].text(),      static_cast<std::uint32_t>(number_in(tuple, "monitoring"))};
    if (const auto line = static_cast<int>(number_in(tuple, "line")))
        request.place = mi::SourceLine{tuple["place"].text(), line};
    return request;
}

mi::Command probe_command(std::string_view action, Fields fields) {
    mi::Command command(std::string(probe_command_opening.substr(1)).append(action));
    if (fields.size() > 0) command.verbatim(spell_fields(fields));
    return command;
}

}  // namespace gpudap::backend
