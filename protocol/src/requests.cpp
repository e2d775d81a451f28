#include "protocol/requests.hpp"

#include "encoding.hpp"

namespace gpudap::protocol {
namespace {

BreakpointOptions decode_options(const Field& item) {
    return {.condition = item["condition"].string_or(""),
            .hit_condition = item["hitCondition"].string_or(""),
            .log_message = item["logMessage"].string_or("")};
}

VariablesArguments::Filter decode_filter(const Field& field) {
    const std::string filter = field.string_or("");
    if (filter.empty()) return VariablesArguments::Filter::all;
    if (filter == "indexed") return VariablesArguments::Filter::indexed;
    if (filter == "named") return VariablesArguments::Filter::named;
    field.reject(R"("indexed" or "named")");
}

}  // namespace

NoArguments NoArguments::decode(const Field& arguments) {
    if (arguments.present() && !arguments.is_object()) arguments.reject("an object");
    return {};
}

InitializeArguments InitializeArguments::decode(const Field& arguments) {
    if (arguments["pathFormat"].string_or("path") != "path") arguments["pathFormat"].reject(R"("path")");
    return {.client_id = arguments["clientID"].string_or(""),
            .lines_start_at_1 = arguments["linesStartAt1"].boolean_or(true),
            .columns_start_at_1 = arguments["columnsStartAt1"].boolean_or(true),
            .supports_invalidated_event = arguments["supportsInvalidatedEvent"].boolean_or(false)};
}

SetBreakpointsArguments SetBreakpointsArguments::decode(const Field& arguments) {
    SetBreakpointsArguments decoded{.path = arguments["source"]["path"].string()};
    for (const Field& item : arguments["breakpoints"].items()) {
        decoded.breakpoints.push_back({item["line"].count(), decode_options(item)});
    }
    if (!arguments["breakpoints"].present()) {
        for (const Field& line : arguments["lines"].items()) decoded.breakpoints.push_back({line.count(), {}});
    }
    return decoded;
}

SetFunctionBreakpointsArguments SetFunctionBreakpointsArguments::decode(const Field& arguments) {
    SetFunctionBreakpointsArguments decoded;
    for (const Field& item : arguments["breakpoints"].items()) {
        decoded.breakpoints.push_back({item["name"].string(), decode_options(item)});
    }
    return decoded;
}

SetExceptionBreakpointsArguments SetExceptionBreakpointsArguments::decode(const Field& arguments) {
    SetExceptionBreakpointsArguments decoded;
    for (const Field& filter : arguments["filters"].items()) decoded.filters.push_back(filter.string());
    return decoded;
}

ThreadArguments ThreadArguments::decode(const Field& arguments) {
    return {ThreadId{arguments["threadId"].integer()}};
}

StackTraceArguments StackTraceArguments::decode(const Field& arguments) {
    return {.thread = ThreadId{arguments["threadId"].integer()},
            .start_frame = arguments["startFrame"].count_or(0),
            .levels = arguments["levels"].count_or(0)};
}

ScopesArguments ScopesArguments::decode(const Field& arguments) {
    return {FrameId{arguments["frameId"].integer()}};
}

VariablesArguments VariablesArguments::decode(const Field& arguments) {
    return {.reference = VariablesReference{arguments["variablesReference"].integer()},
            .filter = decode_filter(arguments["filter"]),
            .start = arguments["start"].count_or(0),
            .count = arguments["count"].count_or(0)};
}

EvaluateArguments EvaluateArguments::decode(const Field& arguments) {
    EvaluateArguments decoded{.expression = arguments["expression"].string(),
                              .context = arguments["context"].string_or("")};
    if (const Field frame = arguments["frameId"]; frame.present()) decoded.frame = FrameId{frame.integer()};
    return decoded;
}

SourceArguments SourceArguments::decode(const Field& arguments) {
    const Field source = arguments["source"];
    return {.reference = SourceReference{source["sourceReference"].count_or(arguments["sourceReference"].count_or(0))},
            .path = source["path"].string_or("")};
}

Json encode(const EmptyResponse& /*response*/) {
    return nullptr;
}

Json encode(const Capabilities& response) {
    Json body = Json::object();
    for (const std::string& name : response.supported) body[name] = true;
    return body;
}

Json encode(const BreakpointsResponse& response) {
    return {{"breakpoints", encode_all(response.breakpoints)}};
}

Json encode(const ContinueResponse& response) {
    return {{"allThreadsContinued", response.all_threads_continued}};
}

Json encode(const ThreadsResponse& response) {
    return {{"threads", encode_all(response.threads)}};
}

Json encode(const StackTraceResponse& response) {
    Json body = {{"stackFrames", encode_all(response.frames)}};
    put_if_set(body, "totalFrames", response.total_frames);
    return body;
}

Json encode(const ScopesResponse& response) {
    return {{"scopes", encode_all(response.scopes)}};
}

Json encode(const VariablesResponse& response) {
    return {{"variables", encode_all(response.variables)}};
}

Json encode(const EvaluateResponse& response) {
    Json body = encode(response.result);
    body.erase("name");
    body.erase("value");
    body["result"] = response.result.value;
    return body;
}

Json encode(const SourceResponse& response) {
    return {{"content", response.content}};
}

}  // namespace gpudap::protocol
