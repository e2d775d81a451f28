#include <string>
#include <vector>

#include "expr/effects.hpp"
#include "expr/forms.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"
#include "support/catch.hpp"

namespace gpudap::test {

TEST_CASE("expression effects: assignments, increments and calls have them") {
    for (const char* text : {"a=1",
                             "a <<= 2",
                             "a or_eq b",
                             "i++",
                             "--p->n",
                             "f()",
                             "ns::f (1)",
                             "v.size()",
                             "(*fp)(1)",
                             "f<int>(1)",
                             "table[2](1)",
                             "((int (*)(int))f)(1)",
                             "'\\'' + (a = 1)",
                             "(next)()",
                             "(s.f)(1)",
                             "$_shell(\"ls\")",
                             "($_shell)(\"ls\")",
                             "$_(1)",
                             "$_streq(f(), s)",
                             "a b = 1",
                             "# $_shell(\"ls\")"}) {
        INFO(text);
        CHECK(expr::assigns_or_calls(text));
    }
    for (const char* text : {"a == 1", "a<=b && c>=d || e!=f", "a - -b", "sizeof(a)", "(float)(a)", "(size_t)(a)",
                             "a > (b)", "n < 9 && n > (1 + 1)", "float(a)", "static_cast<int>(a)", "not (a) and (b)",
                             "$_streq(s, \"a=f()\")", "'='", "p[0]@4", "(real *)(p)", "f(int)::x"}) {
        INFO(text);
        CHECK_FALSE(expr::may_have_side_effects(text));
    }
}

TEST_CASE("expression effects: where the text cannot tell, a call is possible") {
    for (const char* text : {"(f)(x)", "1 + (ns::real)(x)", "f<1 + 2>(x)", "", "\"open", ")(", "a # b"}) {
        INFO(text);
        CHECK(expr::effects_of(expr::parse(text)) == expr::Effects::possible_call);
    }
}

TEST_CASE("expression effects: only a variable of the debugger's may be written without touching the program") {
    const auto write_in = [](std::string_view text) {
        return text.substr(expr::first_write_to_program(expr::parse(text)).value_or(expr::Span{text.size()}).begin);
    };
    CHECK(write_in("($n)++ + ++$m + ($k = i)").empty());
    CHECK(write_in("$n = a[i++] = 2") == "++] = 2");
    CHECK(write_in("*$p = 1") == "= 1");
    CHECK(write_in("a # b += 1") == "+= 1");
}

TEST_CASE("expression names: members, types and keywords are not free, and the rest can be replaced") {
    const auto marked = [](std::string_view text) {
        std::vector<expr::Replacement> marks;
        for (const expr::Span name : expr::free_names(expr::parse(text)))
            marks.push_back({name, "<" + std::string(name.in(text)) + ">"});
        return expr::substitute(text, marks);
    };
    CHECK(marked("s.i+p -> i[ i ]") == "<s>.i+<p> -> i[ <i> ]");
    CHECK(marked("(real *)ns::q and sizeof(int) > $i + \"i\"[true]") ==
          "(real *)<ns::q> and sizeof(int) > $i + \"i\"[true]");
    CHECK(marked("a.b # c") == "<a>.b # <c>");
}

TEST_CASE("expression forms: only the outermost operator splits") {
    const auto shown = [](const std::optional<expr::Sides>& sides) {
        return sides ? sides->left + "|" + sides->right : "whole";
    };
    CHECK(shown(expr::split_assignment(" a[i = 1] = b = 2 ")) == "a[i = 1]|b = 2");
    CHECK(shown(expr::split_repeat("p[0]@n + 1")) == "p[0]|n + 1");
    for (const char* text : {"a += 1", "(a = 1)", "a = 1, b", "a == 1", "c ? a = 1 : b", "a ="})
        CHECK(shown(expr::split_assignment(text)) == "whole");
    CHECK(shown(expr::split_repeat("*(@global int*)p")) == "whole");
}

TEST_CASE("expression forms: an operand gets brackets unless it needs none") {
    for (const char* text : {"a", "ns::a.b->c[i + 1]", "(*p).x", "$1"}) CHECK(expr::as_operand(text) == text);
    for (const std::string text : {"*p", "a + b", "(a) + (b)", "(T)x", "f(x)", "1", "{(x)}[0]", "a b"})
        CHECK(expr::as_operand(text) == "(" + text + ")");
}

TEST_CASE("expression forms: a count after a comma makes an array") {
    CHECK(expr::expand_count_suffix("p,4") == "p[0]@4");
    CHECK(expr::expand_count_suffix("p + 1 , n") == "(p + 1)[0]@n");
    CHECK(expr::expand_count_suffix("(Ptr)(p), [n * 2]") == "((Ptr)(p))[0]@(n * 2)");
    for (const char* text : {"p", "a, b, 4", "p, n + 1", "p++, 4", "p,[n++]", "f(a, 4)", "p,[1] + q[2]", ",[1]"})
        CHECK(expr::expand_count_suffix(text) == text);
}

}  // namespace gpudap::test
