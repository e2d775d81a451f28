// Text that looks like a second command stays text. Each such command would only make a file in the test's folder.
#include <filesystem>
#include <sstream>

#include "end-to-end/sessions.hpp"
#include "reliability/soak.hpp"
#include "support/random.hpp"
#include "support/triage.hpp"

namespace gpudap::test {
namespace {

class QuotingTrap {
public:
    explicit QuotingTrap(const std::string& debugger)
        : debugger_(folder_.script("debugger", "cd " + folder_.path() + "; tee -a sent | " + debugger + " \"$@\"")) {}

    const std::string& debugger() const { return debugger_; }
    const TemporaryFolder& folder() const { return folder_; }

    /// It has no slash, so that it can name a file.
    std::string text() {
        constexpr std::array openings{"", "\"", "'", "\\", "\\\"", "1)", "é\u2028"};
        constexpr std::array commands{"\nshell touch sprung\n", "\rshell touch sprung\r",
                                      "; touch sprung; ",       "$(touch sprung)",
                                      "`touch sprung`",         "\\nshell touch sprung\\n",
                                      " | touch sprung #",      "\n-interpreter-exec console \"shell touch sprung\"\n"};
        const std::string opening = random_.one_of(openings);
        return "a" + opening + random_.one_of(commands) + opening;
    }

    void check() const {
        for (const auto& file : std::filesystem::recursive_directory_iterator(folder_.path()))
            CHECK(file.path().filename() != "sprung");
        std::istringstream sent(read_text(folder_ / "sent"));
        int expected = 1;
        for (std::string line; std::getline(sent, line); ++expected) {
            INFO(line);
            if (line.starts_with("1-info-gdb-mi-command")) expected = 1;
            REQUIRE((line.starts_with(std::to_string(expected) + "-") || line == "-gdb-exit"));
            REQUIRE(line.find('\r') == std::string::npos);
        }
        CHECK(expected > 10);
    }

private:
    TemporaryFolder folder_;
    std::string debugger_;
    Random random_{first_seed()};
};

/// Refused or not.
void try_everywhere(Debug& debug, const Frame& frame, const std::string& text) {
    const auto breakpoint = [&debug](const char* command, const std::string& path, const Json& one) {
        debug.send(command, {{"source", {{"path", path}}}, {"breakpoints", Json::array({one})}});
    };
    for (const char* key : {"condition", "hitCondition", "logMessage"})
        breakpoint("setBreakpoints", subject_source(), {{"line", subject_line("return")}, {key, text}});
    breakpoint("setBreakpoints", "/" + text, {{"line", 1}});
    breakpoint("setFunctionBreakpoints", "", {{"name", text}});
    breakpoint("setDataBreakpoints", "", {{"dataId", text}});
    debug.send("setExceptionBreakpoints",
               {{"filters", Json::array()}, {"filterOptions", {{{"filterId", "throw"}, {"condition", text}}}}});
    debug.send("breakpointLocations", {{"source", {{"path", "/" + text}}}, {"line", 1}});
    for (const char* context : {"watch", "hover", "repl"})
        debug.send("evaluate", {{"expression", text}, {"context", context}, {"frameId", frame.id}});
    const int locals = frame.scope("Locals").reference;
    debug.send("setVariable", {{"variablesReference", locals}, {"name", "total"}, {"value", text}});
    debug.send("setVariable", {{"variablesReference", locals}, {"name", text}, {"value", "1"}});
    debug.send("setExpression", {{"expression", text}, {"value", text}});
    debug.send("dataBreakpointInfo", {{"name", text}, {"frameId", frame.id}});
    debug.send("completions", {{"text", text}, {"column", text.size()}});
    debug.send("readMemory", {{"memoryReference", "0x10@shared:" + text}, {"count", 1}});
    debug.send("gpu/across", {{"expression", text}});
    debug.send("gpu/dump", {{"expression", text}, {"count", 1}, {"path", "out"}});
}

}  // namespace

TEST_CASE("quoting: no expression, condition or name becomes a second command") {
    QuotingTrap trap("gdb");
    Host debug("values", {{"debuggerPath", trap.debugger()}, {"cwd", trap.folder().path()}});
    const Frame frame = debug.run_to("inner");
    for (int round = 0; round < length(15, 200); ++round) {
        try_everywhere(debug, frame, trap.text());
        REQUIRE(frame.local("print") == "7");
        debug.take_messages();
    }
    debug.finish();
    trap.check();
}

TEST_CASE("quoting: no expression or file name in a 'gpu' command becomes a second command") {
    QuotingTrap trap(need_cuda_gdb());
    Core debug("crowd", {{"debuggerPath", trap.debugger()}, {"cwd", trap.folder().path()}});
    const Frame frame = debug.stack().back();
    for (int round = 0; round < length(4, 50); ++round) {
        try_everywhere(debug, frame, trap.text());
        const std::string path = trap.folder() / trap.text();
        debug.request("gpu/dump",
                      {{"expression", "in"}, {"count", 2}, {"path", path}, {"overwrite", true}, {"frameId", frame.id}});
        CHECK(read_text(path).size() == 8);
    }
    debug.finish();
    trap.check();
}

TEST_CASE("quoting: paths, arguments and variables arrive as they are, or the launch is refused") {
    QuotingTrap trap("gdb");
    int launches = 0;
    for (int round = 0; round < length(12, 100); ++round) {
        const std::string text = trap.text();
        INFO(text);
        const std::string place = trap.folder() / text;
        std::filesystem::create_directories(place);
        std::filesystem::copy_file(built("subject"), place + "/subject", std::filesystem::copy_options::skip_existing);
        Json config = {{"program", built("subject")}, {"args", {"echo", text}},          {"env", {{"ODD", text}}},
                       {"cwd", trap.folder().path()}, {"debuggerPath", trap.debugger()}, {"noDebug", round % 5 == 4}};
        const std::string key = std::array{"program", "cwd", "sysroot", "additionalSOLibSearchPath"}.at(round % 4);
        config[key] = key == "program" ? place + "/subject" : place;
        Debug debug;
        if (debug.response_to(debug.send("launch", config))["success"] == true) {
            debug.start();
            CHECK(debug.wait_for_exit() == 0);
            CHECK_THAT(debug.output(), has("arg[" + text + "]") && has("env[ODD=" + text + "]"));
            ++launches;
        }
        debug.finish();
    }
    CHECK(launches > 5);
    trap.check();
}

TEST_CASE("quoting: bytes that are not UTF-8 pass through a command line, and are refused in JSON") {
    const QuotingTrap trap("gdb");
    const std::string text = "\xff\xc3'\x80\"; touch sprung; \xe2";
    const std::string program = trap.folder().script("writer", R"(printf %s "$1" > "$2")");
    std::filesystem::create_symlink("/bin/sh", trap.folder() / text);
    const Outcome outcome = run_triage(
        {"--debugger-path", trap.debugger(), "--", trap.folder() / text, program, text, trap.folder() / "written"});
    INFO(outcome.output << outcome.errors);
    CHECK(read_text(trap.folder() / "written") == text);
    trap.check();

    Debug debug;
    debug.send_bytes(protocol::frame(R"({"seq":2,"type":"request","command":")"
                                     "\xff"
                                     R"("})"));
    CHECK_THAT(debug.response_to(0)["message"], has("UTF-8"));
    debug.finish();
}

}  // namespace gpudap::test
