// These are the values and formats that people type every day.
#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

constexpr const char* everyday_source = R"(#include <array>
#include <string>
#include <vector>
struct Point { int x, y; };
int calls;
int& counted() { return ++calls; }
int add(int& count, const double& step, Point& at, int (&row)[2], std::vector<int>& v, int*& p, long&& moved) {
    int mask = 10, b = 2, minus = -2;
    std::vector<std::vector<Point>> grid{{{1, 2}}, {{3, 4}, {5, 6}}};
    std::vector<bool> flags{true, false};
    std::string word = "abc";
    std::array<int, 2> both{8, 9};
    return count + step + at.x + mask + b + minus; // MARK stop
}
int main() {
    int n = 8, row[2] = {3, 4}, *p = row;
    Point at{1, 2};
    std::vector<int> v{10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120};
    for (; n < 12; ++n) add(n, 2.5, at, row, v, p, 7);
}
)";

class Everyday : public Debug {
public:
    explicit Everyday(const std::vector<std::string>& setup_commands = {}) {
        const std::string source = folder_ / "everyday.cpp";
        write_text(source, everyday_source);
        launch({{"program", compile(folder_.path(), source)},
                {"debuggerArgs", {"-nx", "-iex", "set auto-load off"}},
                {"setupCommands", setup_commands}});
        break_at(source, {{{"line", mark(source, "stop")}, {"condition", "count == 0xa && step > 2"}}});
        run_to_stop();
    }

    std::string value(const std::string& expression, const std::string& context = "watch") {
        return frame().evaluate(expression, context).value;
    }

private:
    TemporaryFolder folder_;
};

}  // namespace

TEST_CASE("everyday values: a reference shows what it refers to") {
    Everyday debug;
    for (const char* const context : {"watch", "hover", "repl"}) {
        CHECK(debug.value("count", context) == "10");
        CHECK(debug.value("step", context) == "2.5");
        CHECK(debug.value("at", context) == "{x = 1, y = 2}");
        CHECK(debug.value("row", context) == "{3, 4}");
        CHECK(debug.value("moved", context) == "7");
        CHECK_THAT(debug.value("v", context), has("size=12 {10, 20, "));
    }
    CHECK(debug.frame().evaluate("count").type == "int &");
    CHECK(debug.frame().evaluate("at")["y"].evaluate_name == "at.y");
    CHECK(debug.frame().evaluate("p").children().at(0).value == "3");
    CHECK(debug.value("counted()", "repl") == "1");
    CHECK(debug.value("calls") == "1");
    debug.finish();
}

TEST_CASE("everyday values: a reference on the GPU shows what it refers to, in every thread") {
    Core debug("thrust");
    const std::vector<Frame> stack = debug.stack();
    // This is the function that the kernel has called.
    const Frame& frame = stack.at(stack.size() - 2);
    CHECK(frame.evaluate("process_tile.f").value == "{t = 0x7f59efe01000}");
    CHECK(frame.evaluate("process_tile.tile_size", "hover").value == "256");
    CHECK_THAT(frame.evaluate("gpu across process_tile.tile_size", "repl").value, has(": 256") && !has("@0x"));
    CHECK(frame.evaluate("*&process_tile.tile_size").value == "256");
    CHECK(debug.read_memory(frame.evaluate("&process_tile.tile_size").memory, 4) == "00 01 00 00");
    CHECK(debug.read_memory(frame.variable("process_tile")["f"].memory, 8) == "00 10 e0 ef 59 7f 00 00");
    debug.finish();
}

TEST_CASE("everyday values: the user's settings are kept and respected") {
    Everyday debug({"set radix 16", "set may-call-functions off"});
    CHECK(debug.value("mask,x") == "0xa");
    CHECK(debug.value("mask", "hover") == "0xa");
    CHECK(debug.frame().local("mask") == "0xa");
    CHECK(debug.value("mask < 9") == "false");
    CHECK(debug.frame().evaluate("v")["[11]"].value == "0x78");
    CHECK_THAT(debug.console("print 10"), has("= 0x10"));
    CHECK_THROWS_WITH(debug.value("counted()"), has("may-call-functions is off"));

    debug.console("set output-radix 8");
    CHECK(debug.value("mask,x") == "0xa");
    CHECK_THAT(debug.value("v"), has("size=12 {012, "));
    debug.console("set may-call-functions on");
    CHECK(debug.value("mask", "hover") == "012");
    CHECK(debug.value("counted()") == "01");
    debug.finish();
}

TEST_CASE("everyday values: the GPU's views read rightly in the user's radix") {
    Core debug("gelu-tile", {{"setupCommands", {"set output-radix 16", "set print frame-arguments all"}}});
    CHECK(debug.frame().local("row") == "0x20");
    CHECK_THAT(debug.console("gpu across col - 3"), has("thread (0,0,0): -3"));
    CHECK_THAT(debug.console("show print frame-arguments"), has("\"all\""));
    debug.finish();
}

TEST_CASE("everyday values: a letter after a comma is a format, unless it counts elements") {
    Everyday debug;
    CHECK(debug.value("mask,b") == "0b1010");
    CHECK(debug.value("mask, o") == "012");
    CHECK(debug.value("count,d", "hover") == "10");
    CHECK(debug.value("(short)minus,b") == "0b1111111111111110");
    CHECK(debug.value("at,b") == "{x = 0b1, y = 0b10}");
    CHECK(debug.value("step,b") == "2.5");
    CHECK(debug.value("p,b") == "{3, 4}");
    CHECK(debug.value("p,2,b") == "{0b11, 0b100}");
    CHECK(debug.value("counted(),b") == "0b1");
    CHECK(debug.evaluate({{"expression", "mask,d"}, {"format", {{"hex", true}}}}).value == "10");
    debug.finish();
}

TEST_CASE("everyday values: a write from the console refreshes the editor, and one from a watch does not") {
    Everyday debug;
    for (const char* const line : {"mask = 1", "set var mask = 2", "print ++mask", "call counted()"}) {
        debug.console(line);
        CHECK(debug.take_event("invalidated")["areas"] == Json::array({"variables"}));
    }
    for (const char* const line : {"mask", "print fabs(mask)", "info locals", "break counted"}) debug.console(line);
    CHECK(debug.value("++mask") == "4");
    CHECK(debug.count_events("invalidated") == 4);
    debug.finish();
}

TEST_CASE("everyday values: an element that Locals shows can be typed, with no Python") {
    Everyday debug;
    for (const char* const context : {"watch", "hover", "repl"}) {
        CHECK(debug.value("v[1]", context) == "20");
        CHECK(debug.value("v[b] + both[1]", context) == "39");
        CHECK(debug.value("grid[1][1].y", context) == "6");
        CHECK(debug.value("word[1]", context) == "98 'b'");
        CHECK(debug.value("max(v[0], v[min(b, 1)])", context) == "20");
    }
    CHECK(debug.value("v[v.size() - 1] + both.size()") == "122");
    CHECK(debug.value("v[0],b") == "0b1010");
    CHECK_THAT(debug.console("print v[2]"), has("= 30"));
    CHECK_THROWS(debug.value("flags[1]", "hover"));
    CHECK(debug.value("v[1] = 5", "repl") == "5");
    CHECK(debug.request("setExpression", {{"expression", "v[2]"}, {"value", "v[1] + 1"}})["value"] == "6");
    debug.finish();
}

TEST_CASE("everyday values: a container's size is unsigned, with the library's Python too") {
    Everyday debug;
    CHECK(debug.value("v.size() - 13 > 100") == "true");
    debug.finish();
}

TEST_CASE("everyday values: a cast to a pointer keeps its address space on the GPU") {
    Core debug("gelu-tile");
    const Frame frame = debug.frame();
    for (const char* const expression :
         {"*(unsigned short*)A", "((const unsigned short*)(A + 1))[1]", "*reinterpret_cast<unsigned short*>(A)",
          "*(unsigned short*)(void*)A", "*(unsigned short*)(long)A", "*(unsigned short*)As",
          "((unsigned short*)&As[0][0])[1]", "(*(unsigned short(*)[2])A)[1]", "(short&)As[0][0]",
          "reinterpret_cast<const short&>(A[1])", "{short}A"}) {
        INFO(expression);
        // These are the bits of 0.125.
        CHECK(frame.evaluate(expression).value == "12288");
    }
    for (const char* const expression : {"((__half2*)A)->y", "((__half2*)A + 1)[1].x", "__low2float(*(__half2*)A)",
                                         "((const half*)A)[1]", "*(__half*)As", "max(((half*)(void*)A)[2], 0.1f)"}) {
        INFO(expression);
        CHECK(frame.evaluate(expression).value == "0.125");
    }
    CHECK(frame.evaluate("*(__nv_bfloat16*)A").value == "4.65661287e-10");
    CHECK(frame.evaluate("((__half2*)A)[1]")["y"].value == "0.125");
    CHECK(frame.evaluate("(__half2*)A").children().at(0)["y"].value == "0.125");
    CHECK_THAT(debug.console("gpu across ((half*)A)[1]"), has("0.125 in all 32 threads"));
    const TemporaryFolder folder;
    debug.console("gpu dump (short*)A 2 " + folder / "bits.csv");
    CHECK(read_text(folder / "bits.csv") == "12288\n12288\n");
    for (const std::string buffer : {"(half*)A", "(const __half*)(void*)A + 3", "&((half*)A)[1]", "(c10::Half*)As",
                                     "reinterpret_cast<half*>(A)", "&(A + 1)[2]"}) {
        INFO(buffer);
        CHECK_THAT(debug.console("gpu find " + buffer + " 4 where value == 0.125 && value == ((half*)A)[index]"),
                   has("4 of 4 elements"));
    }
    CHECK_THAT(debug.console("gpu find (nv_bfloat16*)A 1 where value > 0"), has("[0]: 4.65"));
    CHECK_THAT(debug.console("gpu find (short*)&((short*)A)[1] 1 where value > 0"), has("[0]: 12288"));
    CHECK_THROWS_WITH(frame.evaluate("(half*)A"), has("one element at a time"));
    CHECK(frame.evaluate("(char*)B - (char*)A").value == "4096");
    CHECK(frame.evaluate("(unsigned short*)A,2").value == "{12288, 12288}");
    CHECK_THAT(debug.console("print *(unsigned short*)A"), has("= 12288"));
    CHECK_THAT(debug.console("gpu across *(unsigned short*)A"), has("12288 in all 32 threads"));
    CHECK_THROWS_WITH(frame.evaluate("*(char**)A"), has("pointer to a pointer"));
    debug.finish();
}

}  // namespace gpudap::test
