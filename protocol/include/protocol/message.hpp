// The envelope of requests and responses.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/field.hpp"

namespace gpudap::protocol {

/// JSON nested deeper than this is refused, since copying or printing it would overflow the stack.
inline constexpr int max_json_nesting = 100;
/// A value of two bytes can take fifty times that in memory.
inline constexpr int max_json_values = 500'000;

/// Throws InvalidField, which calls the text `name`.
Json parse_json(std::string_view body, const std::string& name = "The message", bool allows_comments = false);

struct Request {
    std::int32_t seq = 0;
    std::string command;
    std::shared_ptr<const Json> message;
    /// What is wrong with the envelope, if anything. `seq` and `command` then hold what could be read.
    std::string fault;

    Field arguments() const;
};

/// Never throws, so that even a message that is not JSON can be answered.
Request parse_request(std::string_view body);

/// The client's answer to a request of ours.
struct ClientResponse {
    std::int32_t request_seq = 0;
    bool success = false;
    std::string message;
};

/// Nothing unless what `parse_request` was given is such an answer.
std::optional<ClientResponse> as_client_response(const Request& parsed);

struct Failure {
    std::int32_t id = 0;
    std::string message;
    /// Asks the client to raise a dialog.
    bool show_user = false;
};

/// Whole messages but for their `seq`. A null body is left out.
Json success_response(const Request& request, Json body);
Json error_response(const Request& request, const Failure& failure);

/// One line of JSON. Bytes that are not UTF-8, as programs and paths may hold, become U+FFFD.
std::string serialize(const Json& message);

}  // namespace gpudap::protocol
