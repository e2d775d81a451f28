#include "protocol/requests/values.hpp"

#include "../encoding.hpp"

namespace gpudap::protocol {
namespace {

VariablesArguments::Filter decode_filter(const Field& field) {
    const std::string filter = field.string_or("");
    if (filter.empty()) return VariablesArguments::Filter::all;
    if (filter == "indexed") return VariablesArguments::Filter::indexed;
    if (filter == "named") return VariablesArguments::Filter::named;
    field.reject(R"("indexed" or "named")");
}

std::optional<bool> hex_in(const Field& arguments) {
    const Field hex = arguments["format"]["hex"];
    return hex.present() ? std::optional(hex.boolean()) : std::nullopt;
}

Json encode_nameless(const Variable& variable) {
    Json body = encode(variable);
    body.erase("name");
    body.erase("evaluateName");
    return body;
}

}  // namespace

ScopesArguments ScopesArguments::decode(const Field& arguments) {
    return {FrameId{arguments["frameId"].integer()}};
}

VariablesArguments VariablesArguments::decode(const Field& arguments) {
    return {.reference = VariablesReference{arguments["variablesReference"].integer()},
            .filter = decode_filter(arguments["filter"]),
            .start = arguments["start"].count_or(0),
            .count = arguments["count"].count_or(0),
            .hex = hex_in(arguments)};
}

EvaluateArguments EvaluateArguments::decode(const Field& arguments) {
    return {.expression = arguments["expression"].typed_text(),
            .frame = frame_in(arguments),
            .context = arguments["context"].string_or(""),
            .hex = hex_in(arguments).value_or(false)};
}

SetVariableArguments SetVariableArguments::decode(const Field& arguments) {
    return {VariablesReference{arguments["variablesReference"].integer()}, arguments["name"].typed_text(),
            arguments["value"].typed_text(), hex_in(arguments)};
}

SetExpressionArguments SetExpressionArguments::decode(const Field& arguments) {
    return {arguments["expression"].typed_text(), arguments["value"].typed_text(), frame_in(arguments),
            hex_in(arguments).value_or(false)};
}

CompletionsArguments CompletionsArguments::decode(const Field& arguments) {
    return {arguments["text"].typed_text(), arguments["column"].count(), frame_in(arguments)};
}

Json encode(const ScopesResponse& response) {
    return {{"scopes", encode_all(response.scopes)}};
}

Json encode(const VariablesResponse& response) {
    return {{"variables", encode_all(response.variables)}};
}

Json encode(const EvaluateResponse& response) {
    Json body = encode_nameless(response.result);
    body.erase("value");
    body["result"] = response.result.value;
    return body;
}

Json encode(const AssignmentResponse& response) {
    return encode_nameless(response.result);
}

Json encode(const CompletionsResponse& response) {
    Json targets = Json::array();
    for (const std::string& word : response.words)
        targets.push_back({{"label", word}, {"start", response.start}, {"length", response.length}});
    return {{"targets", std::move(targets)}};
}

}  // namespace gpudap::protocol
