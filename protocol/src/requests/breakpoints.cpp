#include "protocol/requests/breakpoints.hpp"

#include "../encoding.hpp"

namespace gpudap::protocol {
namespace {

BreakpointOptions decode_options(const Field& item) {
    return {.condition = item["condition"].typed_text_or_empty(),
            .hit_condition = item["hitCondition"].typed_text_or_empty(),
            .log_message = item["logMessage"].typed_text_or_empty()};
}

}  // namespace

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
        decoded.breakpoints.push_back({item["name"].typed_text(), decode_options(item)});
    }
    return decoded;
}

SetInstructionBreakpointsArguments SetInstructionBreakpointsArguments::decode(const Field& arguments) {
    SetInstructionBreakpointsArguments decoded;
    for (const Field& item : arguments["breakpoints"].items()) {
        decoded.breakpoints.push_back({item["instructionReference"].string(), offset_in(item), decode_options(item)});
    }
    return decoded;
}

SetDataBreakpointsArguments SetDataBreakpointsArguments::decode(const Field& arguments) {
    SetDataBreakpointsArguments decoded;
    for (const Field& item : arguments["breakpoints"].items()) {
        const std::string access = item["accessType"].string_or("write");
        if (access != "write" && access != "read" && access != "readWrite")
            item["accessType"].reject(R"("write", "read" or "readWrite")");
        decoded.breakpoints.push_back({item["dataId"].typed_text(), access, decode_options(item)});
    }
    return decoded;
}

SetExceptionBreakpointsArguments SetExceptionBreakpointsArguments::decode(const Field& arguments) {
    SetExceptionBreakpointsArguments decoded;
    for (const Field& filter : arguments["filters"].items()) decoded.filters.push_back({filter.string()});
    for (const Field& option : arguments["filterOptions"].items())
        decoded.filters.push_back({option["filterId"].string(), option["condition"].typed_text_or_empty()});
    return decoded;
}

DataBreakpointInfoArguments DataBreakpointInfoArguments::decode(const Field& arguments) {
    return {VariablesReference{arguments["variablesReference"].count_or(0)}, arguments["name"].typed_text(),
            frame_in(arguments)};
}

BreakpointLocationsArguments BreakpointLocationsArguments::decode(const Field& arguments) {
    const std::int32_t line = arguments["line"].count();
    return {arguments["source"]["path"].string(), line, arguments["endLine"].count_or(line)};
}

Json encode(const BreakpointsResponse& response) {
    return {{"breakpoints", encode_all(response.breakpoints)}};
}

Json encode(const DataBreakpointInfoResponse& response) {
    if (response.data_id.empty()) return {{"dataId", nullptr}, {"description", response.description}};
    return {{"dataId", response.data_id},
            {"description", response.description},
            {"accessTypes", {"write", "read", "readWrite"}},
            {"canPersist", false}};
}

Json encode(const BreakpointLocationsResponse& response) {
    Json locations = Json::array();
    for (const std::int32_t line : response.lines) locations.push_back({{"line", line}});
    return {{"breakpoints", std::move(locations)}};
}

}  // namespace gpudap::protocol
