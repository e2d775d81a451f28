#include "protocol/framing.hpp"

#include <vector>

#include "support/catch.hpp"
#include "support/random.hpp"

namespace gpudap::test {

TEST_CASE("framing: messages survive any split of the stream") {
    Random random(5);
    std::vector<std::string> bodies{"", "\r\n\r\nContent-Length: 3\r\n\r\n"};
    for (int count = 0; count < 200; ++count) bodies.push_back(random.text(100));
    std::string stream;
    for (const std::string& body : bodies) stream += protocol::frame(body);

    protocol::FrameReader reader;
    std::vector<std::string> received;
    for (std::size_t at = 0; at < stream.size();) {
        const std::string piece = stream.substr(at, 1 + random.below(150));
        at += piece.size();
        reader.feed(piece);
        while (const std::optional<std::string> body = reader.next()) received.push_back(*body);
    }
    CHECK(received == bodies);
}

TEST_CASE("framing: other headers, case and spacing do not matter") {
    protocol::FrameReader reader;
    reader.feed("Content-Type: x\r\ncontent-length:2 \r\n\r\n{}");
    CHECK(reader.next() == "{}");
}

TEST_CASE("framing: a stream that is not DAP is refused") {
    const std::string stream =
        GENERATE("GET / HTTP/1.1\r\n\r\n", "Content-Length: -1\r\n\r\n", "Content-Length:\r\n\r\n",
                 "Content-Length: 99999999999\r\n\r\n", "Content-Length: 2x\r\n\r\n");
    protocol::FrameReader reader;
    reader.feed(stream);
    CHECK_THROWS_WITH(reader.next(), has("Content-Length"));

    protocol::FrameReader endless;
    endless.feed(std::string(5000, 'x'));
    CHECK_THROWS_AS(endless.next(), protocol::FramingError);
}

}  // namespace gpudap::test
