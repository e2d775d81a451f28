#include "session/launch/env_file.hpp"

#include "support/catch.hpp"

namespace gpudap::test {
namespace {

using Variables = session::EnvironmentChanges;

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

TEST_CASE("env file: unset removes variables, and the last line about one wins") {
    const Variables expected{{"A", std::nullopt}, {"B", "2"}, {"C", std::nullopt}, {"unset", "3"}};
    CHECK(variables_in("A=1\r\n unset A\tB # as A=1\r\nB=2\nexport B D\nunset -v C\nunset = 3") == expected);
    for (const char* line : {"unset", "unset -f A", "unset A; true", "unset $A"})
        CHECK_THROWS_WITH(variables_in(line), has("Line 1") && has("names of variables after 'unset'"));
    CHECK_THROWS_WITH(variables_in("source other"), has("No shell runs this file"));
}

TEST_CASE("env file: a fault names its line, and shows no value") {
    CHECK_THROWS_WITH(variables_in("A=1\r\nsecret\r\n"), has("Line 2 of .env is not NAME=VALUE") && !has("secret"));
    CHECK_THROWS_WITH(variables_in("A='secret\nB=2"), has("Line 1") && has("never closed"));
    CHECK_THROWS_WITH(variables_in("A='a'b"), has("after its closing quote"));
    CHECK_THROWS_WITH(variables_in("=1"), has("no name"));
    CHECK_THROWS_WITH(variables_in(std::string("A\0=\0", 4)), has("UTF-16"));
}

}  // namespace gpudap::test
