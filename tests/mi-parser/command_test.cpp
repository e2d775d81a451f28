#include "mi/commands.hpp"

#include <algorithm>

#include "mi/text.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace gpudap::test {

TEST_CASE("commands: arguments are quoted only where they need it") {
    CHECK(mi::commands::break_at_line("/a/b.cu", 3, true).text() == "-break-insert -f --source /a/b.cu --line 3");
    CHECK(mi::commands::break_at_line("/a b/\"c\".cu", 3, false).text() ==
          R"(-break-insert -f -d --source "/a b/\"c\".cu" --line 3)");
    CHECK(mi::commands::evaluate("--thread").text() == R"(-data-evaluate-expression "--thread")");
    CHECK(mi::commands::evaluate("").text() == R"(-data-evaluate-expression "")");
}

TEST_CASE("commands: any text stays one argument on one line") {
    Random random(4);
    for (int round = 0; round < 2000; ++round) {
        const std::string text = random.text();
        const std::string argument = mi::Command("x").argument(text).text().substr(3);
        REQUIRE(std::ranges::all_of(argument, [](char c) { return c >= ' ' && c <= '~'; }));
        std::size_t end = 0;
        if (argument == text) {
            REQUIRE(text.find_first_of(" \"\\") == std::string::npos);
        } else {
            REQUIRE(mi::unquote(argument, end) == text);
            REQUIRE(end == argument.size());
        }
    }
}

TEST_CASE("commands: text that cannot be sent safely is refused") {
    CHECK_THROWS_WITH(mi::commands::set("cwd a\n-gdb-exit"), has("control character"));
    CHECK_THROWS_WITH(mi::commands::evaluate(std::string("a\0b", 3)), has("NUL"));
    CHECK_THROWS_WITH(mi::Command("x").word("a b"), has("not an MI keyword"));
}

}  // namespace gpudap::test
