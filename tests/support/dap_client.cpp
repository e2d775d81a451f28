#include "support/dap_client.hpp"

#include <poll.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <stdexcept>
#include <utility>

#include "support/fixtures.hpp"

namespace gpudap::test {
namespace {

/// Only so that a hang fails with a message. No test is timed.
constexpr int patience_ms = 30'000;

std::string read_some(const Descriptor& descriptor) {
    std::array<char, 1 << 16> buffer;
    const ssize_t size = ::read(descriptor.get(), buffer.data(), buffer.size());
    return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

}  // namespace

DapClient::DapClient(const Environment& environment) : DapClient({built("gpu-dap")}, environment) {}

DapClient::DapClient(const std::vector<std::string>& command, const Environment& environment)
    : process_(command, environment),
      input_(process_.take_input()),
      output_(process_.take_output()),
      errors_(process_.take_errors()) {
    std::signal(SIGPIPE, SIG_IGN);
}

void DapClient::send_bytes(const std::string& bytes) {
    if (::write(input_.get(), bytes.data(), bytes.size()) != static_cast<ssize_t>(bytes.size())) {
        const int status = wait_for_end();
        throw std::runtime_error("gpu-dap has stopped reading, and " + os::describe_exit_status(status) + ": " +
                                 error_text_);
    }
}

int DapClient::send(const std::string& command, const Json& arguments) {
    Json request = {{"seq", ++last_seq_}, {"type", "request"}, {"command", command}};
    if (command == "restart") terminations_survived_ = count_events("exited");
    if (!arguments.is_null()) request["arguments"] = arguments;
    // No configuration can meet the schema of `restart`, which takes exactly one of two kinds that both take anything.
    if (inspector != nullptr && command != "restart") inspector(request);
    send_bytes(protocol::frame(request.dump()));
    return last_seq_;
}

bool DapClient::read_more(const std::string& waiting_for) {
    while (output_.is_open() || errors_.is_open()) {
        std::array<pollfd, 2> ready{{{output_.get(), POLLIN, 0}, {errors_.get(), POLLIN, 0}}};
        if (::poll(ready.data(), ready.size(), patience_ms) <= 0) {
            throw std::runtime_error("Timed out waiting for " + waiting_for + ". Messages: " + output("console") +
                                     output("stderr"));
        }
        Descriptor& source = ready[0].revents != 0 ? output_ : errors_;
        const std::string bytes = read_some(source);
        if (bytes.empty()) {
            source.close();
        } else if (&source == &errors_) {
            error_text_ += bytes;
        } else {
            frames_.feed(bytes);
            while (const std::optional<std::string> body = frames_.next()) {
                messages_.push_back(Json::parse(*body));
                if (inspector != nullptr) inspector(messages_.back());
            }
            return true;
        }
    }
    return false;
}

void DapClient::read_or_throw(const std::string& waiting_for) {
    if (!read_more(waiting_for)) throw std::runtime_error("gpu-dap ended before " + waiting_for + ": " + error_text_);
}

Json DapClient::response_to(int seq) {
    for (std::size_t index = 0;; ++index) {
        while (index == messages_.size()) read_or_throw("response " + std::to_string(seq));
        if (messages_[index].value("request_seq", -1) == seq) return messages_[index];
    }
}

Json DapClient::take_event(const std::string& name) {
    for (std::size_t index = taken_until_[name];; ++index) {
        while (index == messages_.size()) {
            if (count_events("terminated") > terminations_survived_) {
                throw std::runtime_error("The session ended before '" + name + "': " + output("console") +
                                         output("stderr"));
            }
            read_or_throw("the event '" + name + "'");
        }
        if (messages_[index].value("event", "") != name) continue;
        taken_until_[name] = index + 1;
        return messages_[index].value("body", Json::object());
    }
}

std::string DapClient::await_either(const std::string& one, const std::string& other) {
    const std::string awaited = "the event '" + one + "' or '" + other + "'";
    for (std::size_t index = std::min(taken_until_[one], taken_until_[other]);; ++index) {
        while (index == messages_.size()) read_or_throw(awaited);
        std::string name = messages_[index].value("event", "");
        if ((name == one || name == other) && index >= taken_until_[name]) return name;
    }
}

Json DapClient::answer_request(const std::string& command, bool success) {
    for (std::size_t index = taken_until_["request " + command];; ++index) {
        while (index == messages_.size()) read_or_throw("the request '" + command + "'");
        const Json& request = messages_[index];
        if (request["type"] != "request" || request["command"].get<std::string>() != command) continue;
        const Json response = {{"seq", ++last_seq_},
                               {"type", "response"},
                               {"command", command},
                               {"request_seq", request["seq"]},
                               {"success", success}};
        send_bytes(protocol::frame(response.dump()));
        taken_until_["request " + command] = index + 1;
        return request["arguments"];
    }
}

void DapClient::wait_for_output(const std::string& category, const std::string& part) {
    while (output(category).find(part) == std::string::npos) read_or_throw("the output '" + part + "'");
}

std::deque<Json> DapClient::take_messages() {
    taken_until_.clear();
    terminations_survived_ = 0;
    return std::exchange(messages_, {});
}

int DapClient::count_events(const std::string& name) const {
    return static_cast<int>(
        std::ranges::count_if(messages_, [&](const Json& message) { return message.value("event", "") == name; }));
}

std::string DapClient::output(const std::string& category) const {
    std::string text;
    for (const Json& message : messages_) {
        if (message.value("event", "") == "output" && message["body"]["category"] == category)
            text += message["body"]["output"].get<std::string>();
    }
    return text;
}

int DapClient::wait_for_end() {
    while (read_more("its exit")) {
    }
    return process_.end();
}

}  // namespace gpudap::test
