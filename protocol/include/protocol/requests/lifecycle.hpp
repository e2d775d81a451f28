// These requests start and end a session.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/json.hpp"
#include "protocol/types.hpp"

namespace gpudap::protocol {

struct NoArguments {
    static NoArguments decode(const Field& arguments);
};

struct EmptyResponse {};

struct InitializeArguments {
    std::string client_id;
    bool lines_start_at_1 = true;
    bool columns_start_at_1 = true;
    bool supports_invalidated_event = false;
    bool supports_progress = false;
    bool supports_run_in_terminal = false;
    bool supports_start_debugging = false;

    static InitializeArguments decode(const Field& arguments);
};

struct ExceptionFilter {
    std::string id;
    std::string label;
    std::string condition_description;
};

struct Capabilities {
    /// Only the capabilities that are true are named.
    std::vector<std::string> supported;
    std::vector<ExceptionFilter> exception_filters;
};

struct DisconnectArguments {
    std::optional<bool> ends_program;

    static DisconnectArguments decode(const Field& arguments);
};

struct CancelArguments {
    /// This is the `seq` of the request to give up.
    std::int32_t request = 0;

    static CancelArguments decode(const Field& arguments);
};

/// The adapter sends this request to the client.
struct RunInTerminalRequest {
    bool external = false;
    std::string title;
    std::string directory;
    std::vector<std::string> command;
};

Json encode(const EmptyResponse& response);
Json encode(const Capabilities& response);
/// The sender adds the message's `seq`.
Json encode(const RunInTerminalRequest& request);
/// This is the `startDebugging` request for a child session that attaches.
Json encode_start_debugging(const Json& configuration);

}  // namespace gpudap::protocol
