#include "debugger/breakpoints/breakpoint_spec.hpp"

#include "debugger/breakpoints/condition.hpp"
#include "support/catch.hpp"

namespace gpudap::test {

TEST_CASE("hit condition: each form admits its hits") {
    const auto admitted = [](const std::string& text) {
        std::string hits;
        for (int hit = 1; hit <= 6; ++hit)
            hits += debugger::HitCondition::parse(text).admits(hit) ? std::to_string(hit) : "";
        return hits;
    };
    CHECK(admitted("") == "123456");
    CHECK(admitted(" 3 ") == "3");
    CHECK(admitted("==3") == "3");
    CHECK(admitted(">= 5") == "56");
    CHECK(admitted(">5") == "6");
    CHECK(admitted("<3") == "12");
    CHECK(admitted("%3") == "36");
    for (const char* text : {"0", "%0", "<1", "-1", "=>2", "3 times", ">"})
        CHECK_THROWS_WITH(admitted(text), has("not a hit count"));
}

TEST_CASE("log message: braces nest, hide in strings, and can be escaped") {
    using Pieces = std::vector<debugger::LogPiece>;
    CHECK(debugger::parse_log_message("a {b} \\{c}}") == Pieces{{"a "}, {"b", true}, {" {c}"}});
    CHECK(debugger::parse_log_message(R"({ {1,2}[0] }{"}"})") == Pieces{{" {1,2}[0] ", true}, {R"("}")", true}});
    CHECK_THROWS_WITH(debugger::parse_log_message("{a"), has("never closed"));
}

TEST_CASE("condition: one that assigns to the program is refused, with a hint") {
    CHECK_THAT(debugger::refusal_of_condition("a > 1 && i = 32"), has("Did you mean 'a > 1 && i == 32'?"));
    CHECK_THAT(debugger::refusal_of_condition("p[k++] == 0"), has("Take out the '++'"));
    CHECK_THAT(debugger::refusal_of_condition("i <<= 1"), has("Take out the '<<='"));
    for (const char* harmless :
         {"i == 32", "i <= 3 && j != 4", "c == '='", "$seen++ > 5", "++$seen > 5", "($last = i) > 3", ""})
        CHECK(debugger::refusal_of_condition(harmless).empty());
}

TEST_CASE("condition: it follows a change in the console, and not an echo of its own") {
    debugger::Condition condition{"i == 3", true};
    condition.follow("1 ? 1 : (i == 3)");
    condition.follow("i == 3");
    CHECK(condition.withheld);
    condition.follow("i == 4");
    CHECK(condition.text == "i == 4");
    CHECK_FALSE(condition.withheld);
}

}  // namespace gpudap::test
