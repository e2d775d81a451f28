// These expressions have forms that only the debugger's knowledge of names tells apart.
#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

constexpr const char* ambiguous_source = R"(using real = double;
struct Pair { int first, second; } pair{1, 2};
using Link = Pair*;
Link head = &pair;
int calls;
int next() { return ++calls; }
int add(int amount) { return calls += amount; }
Link find(int) { ++calls; return head; }
int main(int n, char**) {
    real total = 0;
    for (int i = 0; i < 5; ++i)
        total += i;
    return n - 1;
}
)";
constexpr int line_in_loop = 12;

class Ambiguous : public Debug {
public:
    explicit Ambiguous(bool under_cuda_gdb, const std::string& condition = "") {
        const std::string source = folder_ / "ambiguous.cpp";
        write_text(source, ambiguous_source);
        launch({{"program", compile(folder_.path(), source)},
                {"debuggerPath", under_cuda_gdb ? need_cuda_gdb() : "gdb"},
                {"debuggerArgs", {"-nx"}}});
        break_at(source, {{{"line", line_in_loop}, {"condition", condition}}});
        run_to_stop();
    }

private:
    TemporaryFolder folder_;
};

}  // namespace

TEST_CASE("expressions: a comparison is not taken for a template's call, nor a cast for a call") {
    Ambiguous debug(GENERATE(false, true), "(real)(i) / 2 > 1 && i < 9 && i > (1 + 1)");
    const Frame frame = debug.frame();
    CHECK(frame.evaluate("i", "hover").value == "3");
    CHECK(frame.evaluate("n < 9 && n > (1 + 1)", "hover").value == "false");
    CHECK(frame.evaluate("(float)(i) / 2", "hover").value == "1.5");
    CHECK(frame.evaluate("(real)(i) / 2", "hover").value == "1.5");
    CHECK(frame.evaluate("(real)*&i / 2 + (n) * 2", "hover").value == "3.5");
    CHECK(frame.evaluate("*(Link)(head)")["second"].value == "2");
    debug.request("setExpression", {{"expression", "((Link)(head))->first"}, {"value", "7"}, {"frameId", frame.id}});
    CHECK(frame.evaluate("pair.first").value == "7");
    CHECK_THROWS_WITH(frame.evaluate("i *", "hover"), has("syntax error"));
    CHECK_THROWS_WITH(frame.evaluate("i *"), has("syntax error"));
    debug.finish();
}

TEST_CASE("expressions: a function in brackets is called once, and never by a hover") {
    Ambiguous debug(GENERATE(false, true));
    const Frame frame = debug.frame();
    CHECK(frame.evaluate("(next)()", "repl").value == "1");
    CHECK(frame.evaluate("(add)(10)").value == "11");
    CHECK_THAT(debug.console("print/d (add)(100)"), has("= 111"));
    CHECK(frame.evaluate("((find)(0))->second").value == "2");
    CHECK_THROWS_WITH(frame.evaluate("(next)()", "hover"), has("hover"));
    CHECK_THROWS_WITH(frame.evaluate("(add)(1000)", "hover"), has("Cannot call functions"));
    const Json assignment = {{"expression", "((find)(0))->first"}, {"value", "7"}, {"frameId", frame.id}};
    CHECK_THROWS_WITH(debug.request("setExpression", assignment), has("Cannot call functions"));
    CHECK(frame.evaluate("calls").value == "112");
    debug.finish();
}

TEST_CASE("expressions: a function in brackets is called once for each test of a condition") {
    Ambiguous debug(GENERATE(false, true), "(add)(1) == 3");
    CHECK(debug.frame().evaluate("i").value == "2");
    CHECK(debug.frame().evaluate("calls").value == "3");
    debug.finish();
}

}  // namespace gpudap::test
