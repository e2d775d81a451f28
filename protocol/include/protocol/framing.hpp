// DAP frames a message as a Content-Length header, a blank line, and that many bytes.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace gpudap::protocol {

inline constexpr std::size_t max_header_bytes = 4096;
inline constexpr std::size_t max_message_bytes = std::size_t{64} << 20;

/// The stream is not DAP. There is no telling where the next message starts, so the connection must end.
class FramingError : public std::runtime_error {
    using std::runtime_error::runtime_error;
};

std::string frame(std::string_view body);

/// Cuts a byte stream into message bodies, however the stream is split.
class FrameReader {
public:
    void feed(std::string_view bytes);
    /// Refuses a stream that starts with anything but Content-Length. A web page can send a local port an HTTP request,
    /// whose header would pass for DAP's.
    void require_length_first() { checks_start_ = true; }
    /// Gives the next whole body, if one has come. Throws FramingError if the stream is not DAP.
    std::optional<std::string> next();

private:
    std::string buffer_;
    std::size_t consumed_ = 0;
    bool checks_start_ = false;
    /// The size is known from a header until the end of its body.
    std::optional<std::size_t> body_size_;
};

}  // namespace gpudap::protocol
