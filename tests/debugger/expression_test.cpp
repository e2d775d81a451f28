#include "debugger/expression.hpp"

#include "support/catch.hpp"

namespace gpudap::test {

TEST_CASE("expressions: assignments, increments and calls have side effects") {
    for (const char* text : {"a=1", "a <<= 2", "a|=b", "i++", "--p->n", "f()", "ns::f (1)", "v.size()", "(*fp)(1)",
                             "f<int>(1)", "table[2](1)", "((int (*)(int))f)(1)", "'\\'' + (a = 1)"}) {
        INFO(text);
        CHECK(debugger::may_have_side_effects(text));
    }
    for (const char* text :
         {"", "a == 1", "a<=b && c>=d || e!=f", "a - -b", "sizeof(a)", "(float)(a)", "a > (b)", "float(a)",
          "static_cast<int>(a)", "$_streq(s, \"a=f()\")", "'='", "p[0]@4", "\"open", ")("}) {
        INFO(text);
        CHECK_FALSE(debugger::may_have_side_effects(text));
    }
}

}  // namespace gpudap::test
