#include "debugger/values/device/pointer_text.hpp"

#include "support/catch.hpp"

namespace gpudap::test {

TEST_CASE("pointer text: it is found in each form that the debugger prints, and nothing else is taken for it") {
    using debugger::without_pointer_text;
    CHECK(without_pointer_text(R"({a = 0x7f10 "", b = 0x7f20 <word> "x\"y", c = 1})") ==
          "{a = 0x7f10, b = 0x7f20 <word>, c = 1}");
    CHECK(without_pointer_text("{a = 0x40 <error: Cannot access memory at address 0x40>, b = 2}") ==
          "{a = 0x40, b = 2}");
    CHECK(without_pointer_text(R"({a = 0x7f10 "ab", 'c' <repeats 30 times>, "d"..., b = 2})") == "{a = 0x7f10, b = 2}");
    CHECK(without_pointer_text(R"({0x7f10 "" <repeats 12 times>})") == "{0x7f10 <repeats 12 times>}");
    for (const char* const other : {R"({text = "0x7f10 \"\"", letter = 0x61 'a'})", "{0x0 '\\000' <repeats 16 times>}",
                                    "0x7f10 <f<int>(char*)+16>", "0x7f10"})
        CHECK(without_pointer_text(other) == other);
}

}  // namespace gpudap::test
