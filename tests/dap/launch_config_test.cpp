#include "dap/launch_config.hpp"

#include <nlohmann/json.hpp>

#include "support/catch.hpp"

namespace gpudap::test {
namespace {

dap::LaunchConfig config_from(const protocol::Json& arguments) {
    return dap::LaunchConfig::decode(protocol::Field(&arguments, "arguments"));
}

/// Each word in brackets, or bare if it is a redirection.
std::string words_of(const protocol::Json& arguments) {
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

TEST_CASE("launch config: only keys that would have meant something are reported as ignored") {
    const protocol::Json arguments = {{"name", "x"}, {"__sessionId", "y"}, {"noDebug", false}, {"progam", "z"}};
    CHECK(config_from(arguments).ignored_keys == std::vector<std::string>{"progam"});
}

}  // namespace gpudap::test
