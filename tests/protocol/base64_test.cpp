#include "protocol/requests/memory.hpp"
#include "support/catch.hpp"

namespace gpudap::test {

TEST_CASE("base64: the examples of RFC 4648 go both ways, and other text is refused") {
    for (const auto& [bytes, text] : {std::pair{"", ""},
                                      {"f", "Zg=="},
                                      {"fo", "Zm8="},
                                      {"foo", "Zm9v"},
                                      {"foob", "Zm9vYg=="},
                                      {"fooba", "Zm9vYmE="},
                                      {"foobar", "Zm9vYmFy"},
                                      {"\xfb\xff\xbf", "+/+/"}}) {
        CHECK(protocol::to_base64(bytes) == text);
        CHECK(protocol::from_base64(text).value_or("refused") == bytes);
    }
    CHECK(protocol::from_base64("Zm8").value_or("refused") == "fo");
    for (const char* text : {"Z", "Zg==Zg==", "Zm 9v", "Zm9\xff"}) CHECK_FALSE(protocol::from_base64(text).has_value());
}

}  // namespace gpudap::test
