#include "cli/replay/local_client.hpp"

#include <algorithm>
#include <utility>

namespace gpudap::cli {

using json::Json;

LocalClient::LocalClient(session::Connector connector)
    : server_(
          loop_,
          [this](const std::string& message) {
              messages_.push_back(Json::parse(message));
              wake();
          },
          [this] {
              is_finished_ = true;
              wake();
          },
          std::move(connector)) {}

LocalClient::~LocalClient() {
    try {
        server_.end_of_input();
        while (!is_finished_ && wait()) messages_.clear();
    } catch (const std::exception&) {
        // The debugger dies with its link.
        return;
    }
}

int LocalClient::send(const std::string& command, Json arguments) {
    const int seq = ++last_seq_;
    send(json::serialize(
        {{"seq", seq}, {"type", "request"}, {"command", command}, {"arguments", std::move(arguments)}}));
    return seq;
}

std::optional<Json> LocalClient::take_response(int seq) {
    const auto found =
        std::ranges::find_if(messages_, [seq](const Json& message) { return message.value("request_seq", 0) == seq; });
    if (found == messages_.end()) return std::nullopt;
    Json response = std::move(*found);
    messages_.erase(found);
    return response;
}

std::vector<Json> LocalClient::take_messages() {
    return std::exchange(messages_, {});
}

bool LocalClient::wait() {
    if (!is_woken_) loop_.run();
    return std::exchange(is_woken_, false);
}

void LocalClient::wake() {
    is_woken_ = true;
    loop_.stop();
}

void LocalClient::run_until_idle() {
    while (wait()) {
    }
}

Json LocalClient::request(const std::string& command, Json arguments) {
    const int seq = send(command, std::move(arguments));
    run_until_idle();
    std::optional<Json> response = take_response(seq);
    if (!response) throw Error(ErrorId::internal, "The replay gave no answer to '" + command + "'.");
    return std::move(*response);
}

}  // namespace gpudap::cli
