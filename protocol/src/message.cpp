#include "protocol/message.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace gpudap::protocol {
namespace {

Json response(const Request& request, bool success) {
    return {{"type", "response"}, {"request_seq", request.seq}, {"command", request.command}, {"success", success}};
}

bool is_deeper_than(const Json& value, int depth) {
    if (!value.is_structured()) return false;
    return std::ranges::any_of(value,
                               [depth](const Json& part) { return depth == 0 || is_deeper_than(part, depth - 1); });
}

}  // namespace

Json parse_json(std::string_view body, const std::string& name, bool allows_comments) {
    // The library's own way to stop early, a callback, takes quadratic time on a list of objects.
    if (std::ranges::count_if(body, [](char c) { return c == ',' || c == '[' || c == '{'; }) > max_json_values)
        throw InvalidField(name + " has more than " + std::to_string(max_json_values) + " commas and brackets.");
    try {
        Json parsed = Json::parse(body, nullptr, true, allows_comments);
        if (!is_deeper_than(parsed, max_json_nesting)) return parsed;
        throw InvalidField(name + " is nested more than " + std::to_string(max_json_nesting) + " deep.");
    } catch (const Json::exception& error) {
        throw InvalidField(name + " is not JSON: " + error.what());
    }
}

Field Request::arguments() const {
    return Field(message.get(), "")["arguments"];
}

Request parse_request(std::string_view body) {
    Request request;
    try {
        request.message = std::make_shared<const Json>(parse_json(body));
        const Field message(request.message.get(), "");
        if (message["command"].is_string()) request.command = message["command"].string();
        request.seq = message["seq"].integer();
        if (message["type"].string() != "request") message["type"].reject(R"("request")");
        request.command = message["command"].string();
    } catch (const InvalidField& error) {
        request.fault = error.what();
    }
    return request;
}

std::optional<ClientResponse> as_client_response(const Request& parsed) {
    const Field message(parsed.message.get(), "");
    try {
        if (message["type"].string() != "response") return std::nullopt;
        return ClientResponse{message["request_seq"].integer(), message["success"].boolean(),
                              message["message"].string_or("")};
    } catch (const InvalidField&) {
        return std::nullopt;
    }
}

Json success_response(const Request& request, Json body) {
    Json message = response(request, true);
    if (!body.is_null()) message["body"] = std::move(body);
    return message;
}

Json error_response(const Request& request, const Failure& failure) {
    Json message = response(request, false);
    message["message"] = failure.message;
    message["body"]["error"] = {{"id", failure.id}, {"format", failure.message}, {"showUser", failure.show_user}};
    return message;
}

std::string serialize(const Json& message) {
    return message.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace gpudap::protocol
