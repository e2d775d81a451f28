#include "session/launch/launch_config.hpp"

#include <nlohmann/json.hpp>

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
