#include "protocol/framing.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <memory>

namespace gpudap::protocol {
namespace {

constexpr std::string_view line_end = "\r\n";
constexpr std::string_view header_end = "\r\n\r\n";

constexpr std::string_view length_header = "content-length:";

/// Whether the text starts with that header's name, as far as it goes.
bool may_be_length_header(std::string_view text) {
    const std::size_t size = std::min(text.size(), length_header.size());
    return std::ranges::equal(text.substr(0, size), length_header.substr(0, size),
                              [](unsigned char given, char wanted) { return std::tolower(given) == wanted; });
}

std::size_t parse_length(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    text.remove_suffix(text.size() - (text.find_last_not_of(' ') + 1));
    std::size_t length = 0;
    const char* const last = std::to_address(text.end());
    const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, length);
    if (error != std::errc() || end != last || length > max_message_bytes) {
        throw FramingError("Content-Length must be a number up to " + std::to_string(max_message_bytes) + ", not '" +
                           std::string(text) + "'");
    }
    return length;
}

std::size_t content_length(std::string_view header) {
    while (!header.empty()) {
        const std::string_view line = header.substr(0, header.find(line_end));
        if (line.size() >= length_header.size() && may_be_length_header(line))
            return parse_length(line.substr(length_header.size()));
        header.remove_prefix(std::min(line.size() + line_end.size(), header.size()));
    }
    throw FramingError("a message has no Content-Length header");
}

}  // namespace

std::string frame(std::string_view body) {
    return ("Content-Length: " + std::to_string(body.size())).append(header_end).append(body);
}

void FrameReader::feed(std::string_view bytes) {
    constexpr std::size_t large_message = std::size_t{1} << 20;
    buffer_.erase(0, consumed_);
    if (consumed_ > large_message) buffer_.shrink_to_fit();
    consumed_ = 0;
    buffer_ += bytes;
}

std::optional<std::string> FrameReader::next() {
    if (!body_size_) {
        const std::string_view head = std::string_view(buffer_).substr(consumed_, max_header_bytes);
        if (checks_start_ && !may_be_length_header(head)) throw FramingError("it does not start with Content-Length");
        checks_start_ = checks_start_ && head.size() < length_header.size();
        const std::size_t end = head.find(header_end);
        if (end == std::string_view::npos) {
            if (head.size() < max_header_bytes) return std::nullopt;
            throw FramingError("no header ends within " + std::to_string(max_header_bytes) + " bytes");
        }
        body_size_ = content_length(head.substr(0, end));
        consumed_ += end + header_end.size();
    }
    if (buffer_.size() - consumed_ < *body_size_) return std::nullopt;
    std::string body = buffer_.substr(consumed_, *body_size_);
    consumed_ += body.size();
    body_size_.reset();
    return body;
}

}  // namespace gpudap::protocol
