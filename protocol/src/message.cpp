#include "protocol/message.hpp"

#include <nlohmann/json.hpp>

#include "json/text.hpp"

namespace gpudap::protocol {
namespace {

Json response(const Request& request, bool success) {
    return {{"type", "response"}, {"request_seq", request.seq}, {"command", request.command}, {"success", success}};
}

}  // namespace

Field Request::arguments() const {
    return Field(message.get(), "")["arguments"];
}

Request parse_request(std::string_view body) {
    Request request;
    try {
        request.message = std::make_shared<const Json>(json::parse_json(body));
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

}  // namespace gpudap::protocol
