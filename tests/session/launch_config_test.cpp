#include "session/launch/launch_config.hpp"

#include <nlohmann/json.hpp>

#include "json/text.hpp"
#include "session/recordings/recorded_launch.hpp"
#include "support/catch.hpp"

namespace gpudap::test {
namespace {

session::LaunchConfig config_from(const json::Json& arguments) {
    return session::LaunchConfig::decode(json::Field(&arguments, "arguments"));
}

/// Each word in brackets, or bare if it is a redirection.
std::string words_of(const json::Json& arguments) {
    std::string text;
    for (const auto& word : config_from({{"args", arguments}}).target.arguments) {
        text += word.is_redirection ? word.text : "[" + word.text + "]";
    }
    return text;
}

}  // namespace

TEST_CASE("launch config: a string of arguments is split as a shell would, with nothing expanded") {
    CHECK(words_of("").empty());
    CHECK(words_of(R"( a  'b c'"d\"" e\ f '' $HOME "\n" )") == R"([a][b cd"][e f][][$HOME][\n])");
    CHECK(words_of("a<in >out 2>err '<' a2>x") == "[a]<[in]>[out]2>[err][<][a2]>[x]");
    CHECK(words_of({"a b", "<", "in", "<x"}) == "[a b]<[in][<x]");
    CHECK_THROWS_WITH(words_of("'open"), has("'arguments.args'") && has("quote"));
    CHECK_THROWS_WITH(words_of("a >"), has("file name"));
}

TEST_CASE("launch config: a string of arguments takes a shell's redirections, spelled for any POSIX one") {
    CHECK(words_of("a >o 2>&1") == "[a]>[o]2>&1");
    CHECK(words_of("1>o 2>>e 0<i >&2 2>& 1 <&- 3<>f") == "1>[o]2>>[e]0<[i]>&22>&1<&-3<>[f]");
    CHECK(words_of("a&>o b &>>p >&q") == "[a]>[o]2>&1[b]>>[p]2>&1>[q]2>&1");
    CHECK(words_of(R"('2>&1' "2">o \>\> 12>o a&b > '&1')") == "[2>&1][2]>[o][>>][12]>[o][a&b]>[&1]");
    CHECK_THROWS_WITH(words_of("<<END"), has("'<<'") && has("from a file") && has("quote it"));
    CHECK_THROWS_WITH(words_of("2>&log"), has("stream's number"));
    CHECK_THROWS_WITH(words_of("> >o"), has("file name"));

    const session::LaunchConfig config = config_from({{"args", "2 &>>'a b' '>' <i"}});
    CHECK(config_from(session::arguments_for_recording(config)).target.arguments == config.target.arguments);
}

TEST_CASE("launch config: an item of a list redirects only if it plainly says so") {
    CHECK(words_of({"a", ">>", "o", "2>&1", "&>", "p", "1>", "q", ">&2"}) == "[a]>>[o]2>&1>[p]2>&11>[q]>&2");
    CHECK(words_of({"<in.txt", "> out/log", "2>>/a b/c", "&>./d"}) == "<[in.txt]>[out/log]2>>[/a b/c]>[./d]2>&1");
    for (const std::string literal : {"<b>", "</p>", ">=5", ">1.5", ">1/2", "<3", "<<", "<>", "a>b.txt", "> see a.txt",
                                      ">*.txt", "3>", "2>&1 ", ">>"}) {
        CHECK(words_of(json::Json::array({"a", literal})) == "[a][" + literal + "]");
        CHECK(config_from({{"args", {literal}}}).warnings.empty());
    }
    CHECK_THAT(config_from({{"args", {"<input"}}}).warnings.at(0), has(R"(To redirect, write "<", "input".)"));
    CHECK(config_from({{"debuggerArgs", {"<in.txt"}}}).debugger_arguments == std::vector<std::string>{"<in.txt"});
}

TEST_CASE("launch config: a key in the linux block replaces the one outside it") {
    const json::Json defaults = json::Json::parse(R"({"cwd": "a", "linux": {"cwd": "b", "env": {"D": "1"}}})");
    const session::LaunchConfig config = config_from(json::Json::parse(R"({
        "program": "a.exe", "args": ["x"], "stopOnEntry": true, "setupCommands": ["one"], "osx": {"program": "mac"},
        "linux": {"program": "a", "stopAtEntry": false, "setupCommands": ["two"], "MIMode": "gdb", "agrs": []}})"))
                                             .with_defaults({{&defaults, "defaults"}});
    CHECK(config.target.program == "a");
    CHECK(config.target.arguments.size() == 1);
    CHECK_FALSE(config.target.stop_on_entry);
    CHECK(config.target.setup_commands == std::vector<debugger::SetupCommand>{{"two"}});
    CHECK(config.target.directory == "b");
    CHECK(config.target.environment.contains("D"));
    REQUIRE(config.warnings.size() == 1);
    CHECK_THAT(config.warnings[0], has("'agrs'"));
    CHECK_THROWS_WITH(config_from({{"linux", {{"program", 5}}}}), has("'arguments.linux.program'"));
    CHECK_THROWS_WITH(config_from({{"linux", "gdb"}}), has("'arguments.linux' must be an object"));
}

TEST_CASE("launch config: a known key is suggested only if it is near") {
    const auto warning_for = [](const std::string& key) { return config_from({{key, 1}}).warnings.at(0); };
    CHECK_THAT(warning_for("agrs"), has("'args'"));
    CHECK_THAT(warning_for("ENVFILE"), has("'envFile'"));
    CHECK_THAT(warning_for("stop_on_entry"), has("'stopOnEntry'"));
    for (const char* key : {"visualizerFile", "logging", "debugServerPath", "postRunCommands", "port", "x", ""})
        CHECK_THAT(warning_for(key), has("is not supported") && !has("nearest"));
}

TEST_CASE("launch config: a file of settings may have comments and trailing commas") {
    CHECK(json::parse_settings(R"({"a": [1, "\",]", ], /* , " */ "b": {"c": "//", /**/}, // it's "last"
                                  })",
                               "f") == json::Json::parse(R"({"a": [1, "\",]"], "b": {"c": "//"}})"));
    for (const char* text : {"[,]", "{,}", "[1,,]", R"({"a":,})", "[1,/*", "[1,/*/", R"(["\)"})
        CHECK_THROWS_WITH(json::parse_settings(text, "f"), has("f is not JSON"));
    CHECK_THROWS(json::parse_json("[1,]"));
}

TEST_CASE("launch config: an ill-typed key is named") {
    CHECK_THROWS_WITH(config_from({{"program", 5}}), has("'arguments.program' must be a string"));
    CHECK_THROWS_WITH(config_from({{"args", {"a", 1}}}), has("'arguments.args[1]'"));
    CHECK_THROWS_WITH(config_from({{"env", {{"A", 1}}}}), has("'arguments.env.A'"));
    CHECK_THROWS_WITH(config_from({{"env", {{"A=secret", ""}}}}), has("'env'") && !has("secret"));
    CHECK_THROWS_WITH(config_from({{"stopOnEntry", "yes"}}), has("'arguments.stopOnEntry'"));
    CHECK_THROWS_WITH(config_from({{"debugger", "/bin/gdb"}}), has("debuggerPath"));
}

TEST_CASE("launch config: a key with no effect gets one warning, with the nearest that has") {
    const json::Json arguments = {{"name", "x"},   {"__sessionId", "y"},   {"MIMode", "gdb"},
                                  {"progam", "z"}, {"stopOnEntry", false}, {"stopAtEntry", true}};
    const session::LaunchConfig config = config_from(arguments).with_defaults({{&arguments, "defaults"}});
    REQUIRE(config.warnings.size() == 2);
    CHECK_THAT(config.warnings[0], has("'progam'") && has("nearest known one is 'program'"));
    CHECK_THAT(config.warnings[1], has("'stopAtEntry' has no effect, because 'stopOnEntry'"));
    CHECK_FALSE(config.target.stop_on_entry);
}

TEST_CASE("launch config: other adapters' spellings read as ours do") {
    const auto [theirs, ours] = GENERATE(table<std::string, std::string>(
        {{R"({"arguments": "a 'b c'"})", R"({"args": ["a", "b c"]})"},
         {R"({"environment": [{"name": "A", "value": "1"}]})", R"({"env": {"A": "1"}})"},
         {R"({"environment": {"A": "1"}, "env": ["B=2"]})", R"({"env": {"A": "1", "B": "2"}})"},
         {R"({"stopAtBeginningOfMainSubprogram": true})", R"({"stopOnEntry": true})"},
         {R"({"initCommands": ["a"]})", R"({"setupCommands": [{"text": "a"}]})"},
         {R"({"preRunCommands": ["a"]})", R"({"setupCommands": [{"text": "a", "ignoreFailures": true}]})"},
         {R"({"sourceFileMap": {"/a": {"editorPath": "/b"}}})", R"({"sourceMap": [["/a", "/b"]]})"},
         {R"({"processId": "12:python3"})", R"({"pid": 12})"},
         {R"({"coreDumpPath": "c"})", R"({"coreFile": ["c"]})"},
         {R"({"target": {"host": "h", "port": 5}})", R"({"remote": "h:5"})"},
         {R"({"target": "h:5"})", R"({"miDebuggerServerAddress": "h:5"})"},
         {R"({"onAPIError": "hide"})", R"({"onApiError": "hide"})"},
         {R"({"externalConsole": false})", R"({"console": "integratedTerminal"})"}}));
    const session::LaunchConfig config = config_from(json::Json::parse(theirs));
    const json::Json recorded = session::arguments_for_recording(config);
    CHECK(config.warnings.empty());
    CHECK_FALSE(recorded.empty());
    CHECK(recorded == session::arguments_for_recording(config_from(json::Json::parse(ours))));
    CHECK(recorded == session::arguments_for_recording(config_from(recorded)));
    CHECK(config_from({{"gdb", "g"}}).debugger_path == "g");
}

}  // namespace gpudap::test
