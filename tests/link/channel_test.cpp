#include "link/channel.hpp"

#include "mi/commands.hpp"
#include "support/catch.hpp"
#include "support/scripted_link.hpp"

namespace gpudap::test {
namespace {

struct SilentBench : Bench {
    SilentBench() {
        script->answer = [](const std::string&) { return ""; };
    }
    Started<link::Reply> ask() { return Started(channel.send(mi::commands::evaluate("x"), link::Effect::read)); }
};

}  // namespace

TEST_CASE("channel: a result that is cut short fails its command, and the next one works") {
    SilentBench bench;
    const auto first = bench.ask();
    const auto second = bench.ask();
    bench.hear(R"(1^done,value="4)");
    bench.hear(R"(2^done,value="5")");
    CHECK_THROWS_WITH(first.get().require(), has("not valid MI (column 14"));
    CHECK(second.get().require()["value"].text() == "5");
}

TEST_CASE("channel: the last answer, cut before it looks like one, is not waited for") {
    SilentBench bench;
    const auto only = bench.ask();
    bench.script->answer = [](const std::string&) { return "^done"; };
    bench.hear(GENERATE("1", "1^"));
    CHECK_THROWS_WITH(only.get().require(), has("no answer"));
}

TEST_CASE("channel: a command that the debugger passes over is not left waiting") {
    SilentBench bench;
    const auto first = bench.ask();
    const auto second = bench.ask();
    bench.hear("77^done");
    CHECK_FALSE(first.done());
    bench.hear("2^done");
    CHECK_THROWS_WITH(first.get().require(), has("no answer"));
    CHECK_FALSE(second.get().failed());
}

TEST_CASE("channel: when the debugger dies, its last words reach all who wait or ask") {
    SilentBench bench;
    const auto waiting = bench.ask();
    bench.hear(R"(&"internal-error: oops\n")");
    bench.script->close();
    bench.loop.run();
    CHECK_THROWS_WITH(waiting.get(), "Closed. It said: internal-error: oops");
    CHECK_THROWS_WITH(bench.ask().get(), has("oops"));
}

}  // namespace gpudap::test
