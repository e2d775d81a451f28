#include "dap/outbox.hpp"

#include <nlohmann/json.hpp>

#include <bit>

namespace gpudap::dap {
namespace {

constexpr std::size_t most_output_bytes_held = std::size_t{256} << 10;

/// This counts the bytes at the end of `text` that start a UTF-8 character without finishing it.
std::size_t unfinished_tail(std::string_view text) {
    for (std::size_t size = 1; size < 4 && size <= text.size(); ++size) {
        const auto byte = static_cast<unsigned char>(text[text.size() - size]);
        if (byte < 0x80) return 0;
        if (byte >= 0xc0) return std::cmp_greater(std::countl_one(byte), size) ? size : 0;
    }
    return 0;
}

}  // namespace

void Outbox::respond(const protocol::Request& request, json::Json response) {
    const std::string text = number(std::move(response));
    recorder_.note_response(request, text);
    sink_(text);
    if (--open_requests_ > 0) return;
    held_output_bytes_ = 0;
    for (const protocol::Event& event : std::exchange(held_, {})) transmit(event);
}

void Outbox::send(protocol::Event event) {
    // Output need not wait unless it would overtake another event, so a slow request does not hold it back.
    const bool may_pass = held_.empty() && std::holds_alternative<protocol::OutputEvent>(event);
    if (open_requests_ == 0 || may_pass) {
        transmit(event);
        return;
    }
    if (const auto* const output = std::get_if<protocol::OutputEvent>(&event))
        held_output_bytes_ += sizeof event + output->output.size();
    held_.push_back(std::move(event));
    if (held_output_bytes_ > most_output_bytes_held) let_output_overtake();
}

void Outbox::let_output_overtake() {
    held_output_bytes_ = 0;
    for (protocol::Event& event : std::exchange(held_, {})) {
        if (std::holds_alternative<protocol::OutputEvent>(event)) {
            transmit(event);
        } else {
            held_.push_back(std::move(event));
        }
    }
}

void Outbox::send_aside(const protocol::Event& event) {
    sink_(number(encode(event)));
}

std::int32_t Outbox::send_request(json::Json request) {
    sink_(number(std::move(request)));
    return last_seq_;
}

void Outbox::send_program_output(std::string_view bytes) {
    std::string text = std::exchange(unfinished_character_, {}).append(bytes);
    const std::size_t whole = text.size() - unfinished_tail(text);
    unfinished_character_ = text.substr(whole);
    text.resize(whole);
    send_message(text, "stdout");
}

void Outbox::flush_program_output() {
    send_message(std::exchange(unfinished_character_, {}), "stdout");
}

void Outbox::send_message(std::string_view text, const char* category) {
    if (!text.empty()) send(protocol::OutputEvent{category, std::string(text)});
}

std::string Outbox::number(json::Json message) {
    message["seq"] = ++last_seq_;
    return json::serialize(message);
}

// The recorder comes first, so that whatever a client has seen is in the recording even after a crash.
void Outbox::transmit(const protocol::Event& event) {
    const std::string text = number(encode(event));
    recorder_.note_event(text);
    sink_(text);
}

}  // namespace gpudap::dap
