// Whatever can be typed in a watch means the same in a condition and in a log message.
#include <fmt/format.h>

#include <string>
#include <vector>

#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

constexpr const char* conditions_source = R"(#include <array>
#include <cstdio>
#include <string>
#include <vector>
struct Node { std::vector<int> items; };
struct Squares { int operator[](int k) const { return k * k; } int size() const { return 3; } };
int calls, watched;
int counted(int k) { ++calls; return k; } // MARK counted
void touch(int i) { watched = 100 - i; }
template <typename Row>
int second(Row& row, int i) {
    return i; // MARK template
}
int visit(const int& i, std::vector<int>& v, Node* node, int* p) {
    float x = i == 6 ? 0.0f / (i - 6) : -1.5f * i;
    std::string word(i + 1, 'a' + i);
    std::array<int, 2> both{i, -i};
    int plain[2] = {i, 2 * i}, mask = 10;
    Squares squares;
    return squares[i] + squares.size() + counted(0); // MARK visit
}
int main() {
    std::vector<int> v{0, 0};
    Node node{{0}};
    int data[2] = {0, 0}, *p = data;
    for (int i = 0; i < 10; ++i) { // MARK loop
        v.back() = node.items.back() = data[1] = 10 * i;
        visit(i, v, i < 2 ? nullptr : &node, p); // MARK call
        second(p, i); // MARK after
        second(v, i);
        touch(i);
    }
    std::printf("%d calls\n", calls);
}
)";

/// These are plain gdb, cuda-gdb, and cuda-gdb with the conditions of kernels left to it.
Json any_debugger() {
    need_cuda_gdb();
    return Json::parse(GENERATE(as<std::string>(), R"({"debugger": "gdb"})", R"({"debugger": "cuda-gdb"})",
                                R"({"debugger": "cuda-gdb", "gpuSearch": "debugger"})"));
}

class Conditions : public Debug {
public:
    explicit Conditions(Json config) {
        static const TemporaryFolder folder;
        source_ = folder / "conditions.cpp";
        static const std::string program = (write_text(source_, conditions_source), compile(folder.path(), source_));
        config["program"] = program;
        config["debuggerArgs"] = {"-nx", "-iex", "set auto-load off"};
        launch(config);
    }

    int line(const std::string& name) const { return mark(source_, name); }
    Json when(const std::string& name, const std::string& condition, Json more = Json::object()) const {
        more.update({{"line", line(name)}, {"condition", condition}});
        return more;
    }
    Json break_at(const std::vector<Json>& breakpoints) { return Debug::break_at(source_, breakpoints); }

private:
    std::string source_;
};

}  // namespace

TEST_CASE("conditions: containers, maths, references and pointers mean what they do in a watch") {
    const std::vector<std::pair<std::string, std::vector<int>>> cases{
        {"v[1] == 30 || v[v.size() - 1] == 70", {3, 7}},
        {"word.size() == 5 && word[1] == 'e'", {4}},
        {"both[1] < -7 && both.size() == 2", {8, 9}},
        {"node && node->items[0] % 40 == 0", {4, 8}},
        {"isnan(x)", {6}},
        {"fabs(x) > 11 && x != -INFINITY || max(i, 1) == 1", {0, 1, 8, 9}},
        {"i == 5", {5}},
        {"node == nullptr || (p != NULL && i == 7)", {0, 1, 7}},
        {"i > 2 && plain[1] < 10 && p[1] > 30", {4}},
        {"squares[i] == 4 * squares.size() + 4", {4}},
        {"*p == 0 && (int)*(p + 1) == 20", {2}}};
    const Json config = any_debugger();
    INFO(config);
    Conditions debug(config);
    std::vector<Json> logpoints;
    logpoints.reserve(cases.size());
    for (std::size_t at = 0; at < cases.size(); ++at)
        logpoints.push_back(debug.when("visit", cases[at].first, {{"logMessage", fmt::format("<{} in {{i}}>", at)}}));
    for (const Json& each : debug.break_at(logpoints)) CHECK(each["verified"] == true);
    debug.start();
    CHECK(debug.wait_for_exit() == 0);
    const std::string output = debug.output("console");
    for (std::size_t at = 0; at < cases.size(); ++at) {
        INFO(cases[at].first);
        std::vector<int> met;
        for (int i = 0; i < 10; ++i) {
            if (output.find(fmt::format("<{} in {}>", at, i)) != std::string::npos) met.push_back(i);
        }
        CHECK(met == cases[at].second);
    }
    CHECK_THAT(output + debug.output("stderr"), !has("rror"));
    debug.finish();
}

TEST_CASE("conditions: a log message takes containers, formats and counts") {
    Conditions debug(any_debugger());
    debug.break_at(
        {debug.when("visit", "i == 3", {{"logMessage", "{v[1]} {word.size()} {mask,x} {mask,b} {p,2} {i}"}})});
    debug.start();
    CHECK(debug.wait_for_exit() == 0);
    CHECK_THAT(debug.output("console"), has("30 4 0xa 0b1010 {0, 30} 3\n"));
    debug.finish();
}

TEST_CASE("conditions: each instance of a template is read by its own types") {
    Conditions debug(any_debugger());
    debug.break_at({debug.when("template", "row[1] == 40")});
    debug.run_to_stop();
    CHECK_THAT(debug.frame().name, has("second<int*>"));
    CHECK(debug.frame().local("i") == "4");
    CHECK_FALSE(debug.move("continue").contains("text"));
    CHECK_THAT(debug.frame().name, has("second<std::vector"));
    CHECK(debug.frame().local("i") == "4");
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("conditions: only hits that meet one count, at a function too, and a call is made once for each") {
    Conditions debug(any_debugger());
    debug.break_at({debug.when("template", "counted(row[1]) < 0")});
    const Json function = {{"name", "visit"}, {"condition", "v[1] > 20 && p[1] != 40"}, {"hitCondition", "3"}};
    debug.request("setFunctionBreakpoints", {{"breakpoints", {function}}});
    CHECK(debug.run_to_stop()["reason"] == "function breakpoint");
    CHECK(debug.frame().evaluate("i").value == "6");
    CHECK(debug.run_to_exit() == 0);
    CHECK_THAT(debug.output("stdout"), has("30 calls"));
    debug.finish();
}

TEST_CASE("conditions: one in a library that loads later is read as a watch would read it") {
    const TemporaryFolder folder;
    write_text(folder / "late.cpp", R"(#include <vector>
extern "C" void work() {
    std::vector<int> v{0, 0};
    for (int i = 0; i < 10; ++i)
        v.back() += i;
})");
    write_text(folder / "a.cpp", R"(#include <dlfcn.h>
int main(int, char** arguments) { ((void (*)())dlsym(dlopen(arguments[1], RTLD_NOW), "work"))(); })");
    REQUIRE(run({"c++", "-g", "-shared", "-fPIC", folder / "late.cpp", "-o", folder / "late.so"}).exit_code == 0);
    Json config = any_debugger();
    config.update({{"program", compile(folder.path(), "a.cpp")},
                   {"args", {folder / "late.so"}},
                   {"debuggerArgs", {"-nx", "-iex", "set auto-load off"}}});
    const std::string condition = GENERATE("v[1] == 6", "($seen = v[1]) == 6");
    INFO(config << condition);
    Debug debug;
    debug.launch(config);
    debug.break_at(folder / "late.cpp", {{{"line", 5}, {"condition", condition}}});
    CHECK_FALSE(debug.run_to_stop().contains("text"));
    CHECK(debug.frame().local("i") == "4");
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("conditions: a step passes one that is false, and ends at one that is true") {
    Conditions debug(any_debugger());
    debug.break_at({debug.line("call")});
    debug.run_to_stop();
    debug.break_at({debug.when("visit", "p[1] + v[1] == 20"), debug.when("after", "fabs(p[1]) > 1000")});
    CHECK(debug.move("next")["reason"] == "step");
    CHECK(debug.frame().line == debug.line("after"));
    while (debug.frame().line != debug.line("call")) debug.move("next");
    CHECK(debug.move("next")["reason"] == "breakpoint");
    CHECK(debug.frame().line == debug.line("visit"));
    debug.finish();
}

TEST_CASE("conditions: a wrong name never stops, and a failed test stops and says why") {
    Conditions debug(any_debugger());
    const Json set =
        debug.break_at({debug.when("call", "isnan(nosuch[1])"), debug.when("visit", "node->items[0] > 1")});
    CHECK_THAT(set[0].value("message", ""), has("No symbol \"nosuch\""));
    const Json stop = debug.run_to_stop();
    CHECK(stop["hitBreakpointIds"] == Json::array({set[1]["id"]}));
    CHECK_THAT(stop.value("text", ""), has("'node->items[0] > 1' cannot be evaluated") && has("Cannot access memory"));
    debug.finish();
}

TEST_CASE("conditions: after the first hit, the debugger tests all that it can read rightly") {
    need_cuda_gdb();
    const bool has_device_pointers = GENERATE(false, true);
    Conditions debug(Json{{"debugger", has_device_pointers ? "cuda-gdb" : "gdb"}});
    debug.break_at({debug.when("visit", "v[1] == 90 && plain[0] == abs(-9)"), debug.when("call", "i > 6 && p[1] < 0"),
                    debug.when("after", "p[1] < 0")});
    debug.run_to_stop();
    // The debugger counts the hits at which it has halted.
    const std::string table = debug.console("info breakpoints");
    std::vector<int> halts;
    constexpr std::string_view label = "already hit ";
    for (std::size_t at = table.find(label); at != std::string::npos; at = table.find(label, at + 1))
        halts.push_back(std::stoi(table.substr(at + label.size())));
    CHECK(halts == (has_device_pointers ? std::vector{2, 4, 9} : std::vector{2, 1, 1}));
    debug.finish();
}

TEST_CASE("conditions: one from the console, or on data, reads containers too") {
    need_cuda_gdb();
    Conditions debug(Json{{"debugger", GENERATE("gdb", "cuda-gdb")}});
    debug.break_at({debug.line("call")});
    debug.run_to_stop();
    debug.console("condition 1 v[1] == 20");
    CHECK_FALSE(debug.move("continue").contains("text"));
    CHECK(debug.frame().local("i") == "2");
    debug.console("break visit if v.size() == 2 && v[1] == 40");
    CHECK_FALSE(debug.move("continue").contains("text"));
    CHECK(debug.frame().evaluate("i").value == "4");

    debug.move("stepOut");
    const Json id = debug.request("dataBreakpointInfo", {{"name", "watched"}, {"frameId", debug.frame().id}})["dataId"];
    debug.request("setDataBreakpoints", {{"breakpoints", {{{"dataId", id}, {"condition", "max(v[1], 0) == 70"}}}}});
    CHECK(debug.move("continue")["description"] == "Changed from 94 to 93");
    CHECK(debug.frame().name == "touch");
    CHECK_THAT(debug.output("console") + debug.output("stderr"), !has("rror"));
    debug.finish();
}

TEST_CASE("conditions: one that needs the adapter can be set while the program runs") {
    Host debug("spin", any_debugger());
    debug.start();
    debug.wait_for_output("stdout", "spinning");
    CHECK(debug.break_at({{{"line", subject_line("lap")}, {"condition", "!isnan(1)"}}})[0]["verified"] == true);
    CHECK_FALSE(debug.wait_for_stop().contains("text"));
    CHECK(debug.frame().line == subject_line("lap"));
    debug.finish();
}

TEST_CASE("conditions: 'gpu across' takes a watch's formats") {
    Core debug("gelu-tile");
    CHECK_THAT(debug.console("gpu across col + 16,x"), has("0x10 + threadIdx.x") && has("thread (15,0,0): 0x1f"));
    CHECK_THAT(debug.console("gpu across M,b"), has("thread (3,0,0): 0b1000000") && !has("0x"));
    debug.finish();
}

TEST_CASE("conditions: one on a tbreak means the same, and the breakpoint ends at its first stop") {
    const Json config = any_debugger();
    const std::string condition = GENERATE("v[1] >= 30", "p[1] >= 30", "fabs(x) > 4", "i >= 3");
    INFO(config << condition);
    Conditions debug(config);
    debug.break_at({debug.line("loop")});
    debug.run_to_stop();
    debug.break_at({});
    debug.console(fmt::format("tbreak conditions.cpp:{} if {}", debug.line("visit"), condition));
    debug.move("continue");
    CHECK(debug.frame().evaluate("i + 0").value == "3");
    CHECK_THAT(debug.console("info breakpoints"), has("No breakpoints"));
    CHECK(debug.run_to_exit() == 0);
    CHECK(debug.count_events("stopped") == 2);
    debug.finish();
}

TEST_CASE("conditions: a call in one passes the breakpoints in the function that it calls") {
    Conditions debug(any_debugger());
    const Json inside = {{"line", debug.line("counted")}, {"logMessage", "counted {k}"}};
    debug.break_at({debug.when("after", "counted(i + 1) % 4 == 0"), inside});
    debug.run_to_stop();
    CHECK(debug.frame().local("i") == "3");
    debug.move("continue");
    CHECK(debug.frame().local("i") == "7");
    CHECK(debug.run_to_exit() == 0);
    // The program's own calls all pass 0.
    CHECK_THAT(debug.output("console"), has("counted 0\n") && !has("counted 1") && !has("counted 4"));
    debug.finish();
}

TEST_CASE("conditions: they hold under any setting of the user's, which still applies in the console") {
    const auto [setting, line, answer] =
        GENERATE(table<std::string, std::string, std::string>({{"set print address off", "print p", "= (int *) "},
                                                               {"set print array-indexes on", "print plain", "[1] = 4"},
                                                               {"set input-radix 16", "print 10", "= 16"}}));
    Json config = any_debugger();
    INFO(setting << config);
    config["setupCommands"] = {setting};
    Conditions debug(config);
    CHECK(debug.break_at({debug.when("visit", "v[1] == 20 || isnan(x)")})[0]["verified"] == true);
    debug.run_to_stop();
    CHECK(debug.frame().evaluate("i").value == "2");
    CHECK(debug.frame().evaluate("v").value == "size=2 {0, 20}");
    CHECK_THAT(debug.console(line) + " ", has(answer) && !has("0x"));
    debug.console("set confirm off");
    CHECK_THAT(debug.console(line) + " ", has(answer) && !has("0x"));
    debug.move("continue");
    CHECK(debug.frame().evaluate("i").value == "6");
    CHECK(debug.run_to_exit() == 0);
    debug.finish();
}

TEST_CASE("conditions: a function's breakpoint may name its file") {
    Conditions debug(any_debugger());
    debug.request("setFunctionBreakpoints",
                  {{"breakpoints", {{{"name", "conditions.cpp:touch"}, {"condition", "i == 4"}}}}});
    debug.run_to_stop();
    CHECK(debug.frame().name == "touch");
    CHECK(debug.frame().local("i") == "4");
    debug.finish();
}

}  // namespace gpudap::test
