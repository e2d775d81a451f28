#include "base/text_lines.hpp"

#include "support/catch.hpp"

namespace gpudap::test {
namespace {

std::string bytes_of(const std::u16string& units, bool big_endian) {
    std::string bytes;
    for (const char16_t unit : units) {
        const auto high = static_cast<char>(unit >> 8);
        const auto low = static_cast<char>(unit & 0xff);
        bytes += big_endian ? std::string{high, low} : std::string{low, high};
    }
    return bytes;
}

std::string decoded(const std::string& bytes) {
    return as_utf8(bytes, "f", ErrorId::invalid_request);
}

}  // namespace

TEST_CASE("text: UTF-16 is decoded by its mark, wherever a pair of units falls") {
    const bool big_endian = GENERATE(false, true);
    // With one letter ahead of the pairs, or with none, some pair straddles each boundary between pieces.
    const std::size_t letters = GENERATE(0, 1);
    std::u16string units = u"\uFEFF" + std::u16string(letters, u'a');
    std::string expected(letters, 'a');
    for (int count = 0; count < 40'000; ++count) {
        units += u"\U0001F600";
        expected += "\U0001F600";
    }
    CHECK((decoded(bytes_of(units + u"\u00e9\n", big_endian)) == expected + "\u00e9\n"));
}

TEST_CASE("text: anything else is UTF-8, and UTF-16 with no mark is refused") {
    CHECK(decoded("\xEF\xBB\xBFx") == "x");
    CHECK(decoded("x\xFF") == "x\xFF");
    CHECK(decoded("").empty());
    for (const bool big_endian : {false, true})
        CHECK_THROWS_WITH(decoded(bytes_of(u"^done\n", big_endian)), has("f has") && has("no byte-order mark"));
}

}  // namespace gpudap::test
