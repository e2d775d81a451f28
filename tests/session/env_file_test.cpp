#include "session/launch/env_file.hpp"

#include "support/catch.hpp"

namespace gpudap::test {
namespace {

using Variables = std::map<std::string, std::string>;

Variables variables_in(const std::string& text) {
    return session::parse_env_file(text, ".env");
}

}  // namespace

TEST_CASE("env file: quotes, comments, export, line endings and a BOM") {
    const Variables expected{{"A", "1"}, {"B", "two words"}, {"C", "a#b=c"}, {"D", " $x\\n# "}, {"E", "l1\nl2\n\"\\q"},
                             {"F", ""},  {"export", "5"}};
    for (const std::string ending : {"\n", "\r\n", "\r"}) {
        std::string text = "\xEF\xBB\xBF";
        for (const char* line : {"A=1", "", "  # comment", "export B = two words # why", "C=a#b=c",
                                 R"(D=' $x\n# ' # why)", R"(E="l1)", R"(l2\n\"\q")", "F= # none"})
            text += line + ending;
        CHECK(variables_in(text + "export=5") == expected);
    }
    CHECK(variables_in("").empty());
}

TEST_CASE("env file: a fault names its line, and shows no value") {
    CHECK_THROWS_WITH(variables_in("A=1\r\nsecret\r\n"), has("Line 2 of .env is not NAME=VALUE") && !has("secret"));
    CHECK_THROWS_WITH(variables_in("A='secret\nB=2"), has("Line 1") && has("never closed"));
    CHECK_THROWS_WITH(variables_in("A='a'b"), has("after its closing quote"));
    CHECK_THROWS_WITH(variables_in("=1"), has("no name"));
    CHECK_THROWS_WITH(variables_in(std::string("A\0=\0", 4)), has("UTF-16"));
}

}  // namespace gpudap::test
