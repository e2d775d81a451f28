// This header reads and writes the envelope of requests and responses.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/json.hpp"

namespace gpudap::protocol {

struct Request {
    std::int32_t seq = 0;
    std::string command;
    std::shared_ptr<const Json> message;
    /// This says what is wrong with the envelope, if anything. `seq` and `command` then hold what could be read.
    std::string fault;

    Field arguments() const;
};

/// This never throws, so that even a message that is not JSON can be answered.
Request parse_request(std::string_view body);

/// The client's answer to a request of ours.
struct ClientResponse {
    std::int32_t request_seq = 0;
    bool success = false;
    std::string message;
};

/// Gives nothing unless the message that `parse_request` read is such an answer.
std::optional<ClientResponse> as_client_response(const Request& parsed);

struct Failure {
    std::int32_t id = 0;
    std::string message;
    /// Asks the client to raise a dialog.
    bool show_user = false;
};

/// The sender adds each message's `seq`. A null body is left out.
Json success_response(const Request& request, Json body);
Json error_response(const Request& request, const Failure& failure);

}  // namespace gpudap::protocol
