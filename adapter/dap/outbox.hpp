#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dap/message_recorder.hpp"
#include "protocol/events.hpp"
#include "protocol/message.hpp"

namespace gpudap::dap {

/// The outbox numbers and sends all messages. While a request is being handled, events wait for its response.
class Outbox {
public:
    /// A sink takes one message, unframed.
    using Sink = std::function<void(const std::string&)>;

    Outbox(Sink sink, MessageRecorder& recorder) : sink_(std::move(sink)), recorder_(recorder) {}

    /// Each call is followed by exactly one `respond`.
    void begin_request() { ++open_requests_; }
    void respond(const protocol::Request& request, json::Json response);

    void send(protocol::Event event);
    /// These messages go at once and stay out of the recording, as they depend on timing and on the editor. Sending a
    /// request returns its `seq`.
    void send_aside(const protocol::Event& event);
    std::int32_t send_request(json::Json request);
    /// The text arrives in pieces, which may be cut in the middle of a character.
    void send_program_output(std::string_view bytes);
    /// This sends the bytes of a character that will now never be completed.
    void flush_program_output();
    void send_message(std::string_view text, const char* category = "console");

private:
    std::string number(json::Json message);
    /// Without this, a program that prints during a slow request would fill the memory.
    void let_output_overtake();
    void transmit(const protocol::Event& event);

    Sink sink_;
    MessageRecorder& recorder_;
    std::int32_t last_seq_ = 0;
    int open_requests_ = 0;
    std::vector<protocol::Event> held_;
    std::size_t held_output_bytes_ = 0;
    std::string unfinished_character_;
};

}  // namespace gpudap::dap
