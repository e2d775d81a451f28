#include "cli/replay/local_client.hpp"

#include <algorithm>
#include <utility>

#include "json/text.hpp"

namespace gpudap::cli {

using json::Json;

LocalClient::LocalClient(session::Connector connector)
    : server_(
          loop_, [this](const std::string& message) { messages_.push_back(Json::parse(message)); }, [] {},
          std::move(connector)) {}

LocalClient::~LocalClient() {
    try {
        server_.end_of_input();
        run_until_idle();
    } catch (const std::exception&) {
        // A replay leaves nothing behind that would need a clean end.
        return;
    }
}

Json LocalClient::request(const std::string& command, Json arguments) {
    const int seq = ++last_seq_;
    send(json::serialize(
        {{"seq", seq}, {"type", "request"}, {"command", command}, {"arguments", std::move(arguments)}}));
    run_until_idle();
    const auto found =
        std::ranges::find_if(messages_, [seq](const Json& message) { return message.value("request_seq", 0) == seq; });
    if (found == messages_.end()) throw Error(ErrorId::internal, "The replay gave no answer to '" + command + "'.");
    Json response = std::move(*found);
    messages_.erase(found);
    return response;
}

std::vector<Json> LocalClient::take_messages() {
    return std::exchange(messages_, {});
}

}  // namespace gpudap::cli
