#include "recording/replay_link.hpp"

#include "mi/commands.hpp"
#include "support/catch.hpp"
#include "support/scripted_link.hpp"

namespace gpudap::test {
namespace {

// Constructed by hand, not recorded.
constexpr std::string_view constructed_recording = R"(gpu-dap-recording 1
0 command read "a" 1-data-evaluate-expression x
0 mi 1^done,value="1"
0 command read "b" 2-data-evaluate-expression x
0 mi 2^done,value="2"
0 command read "a" 3-var-create - @ s
0 mi 3^done,name="var1"
0 command read "a" 4-var-create - @ s
0 mi 4^done,name="var12"
0 command read "a" 5-var-list-children --all-values var12.public 0 1
0 mi 5^done,value="listed"
0 command read "a" 11-var-create - @ array
0 mi 11^done,name="var13",value="[4]"
0 command read "a" 12-var-create - @ pointer
0 mi 12^done,name="var14",value="0x10"
0 command write "a" 6-data-evaluate-expression "x=3"
0 mi 6^done,value="3"
0 command read "a" 7-data-evaluate-expression x
0 mi 7^done,value="3"
0 command step "a" 8-exec-next
0 mi 8^running
0 mi *stopped,reason="hidden"
0 command step "a" 9-exec-finish
0 mi 9^running
0 mi *stopped
0 stop reason="step",thread="host 1"
0 command read "a" 10-data-evaluate-expression x
0 mi 10^done,value="4"
)";

struct ReplayBench {
    EventLoop loop;
    link::Channel channel;

    explicit ReplayBench(recording::ReplayLink::Pace pace = recording::ReplayLink::Pace::stop_to_stop)
        : channel(
              loop,
              std::make_unique<recording::ReplayLink>(
                  loop, std::make_shared<recording::Recording>(recording::parse_recording(constructed_recording, "")),
                  pace)) {}

    std::string ask(const mi::Command& command, const std::string& context, link::Effect effect = link::Effect::read) {
        const Started started(channel.send({{command, effect, context}}));
        loop.run();
        return started.get().at(0).require()["value"].text();
    }
    std::string read_x(const std::string& context) { return ask(mi::commands::evaluate("x"), context); }
};

}  // namespace

TEST_CASE("replay link: an answer is found by context and writes, in any order") {
    ReplayBench replay;
    CHECK(replay.read_x("b") == "2");
    CHECK(replay.read_x("a") == "1");
    CHECK(replay.read_x("a") == "1");
    CHECK_THROWS_WITH(replay.read_x("c"), "not recorded: -data-evaluate-expression x in c");
    replay.ask(mi::commands::evaluate("x=3"), "a", link::Effect::write);
    CHECK(replay.read_x("a") == "3");
    CHECK_THROWS_WITH(replay.read_x("b"), has("not recorded"));
}

TEST_CASE("replay link: a variable object is known by what made it, not by its name") {
    ReplayBench replay;
    CHECK(replay.ask(mi::commands::list_children("var1.public", 0, 1), "a") == "listed");
}

TEST_CASE("replay link: after a write, an earlier variable object serves only if it holds no value") {
    ReplayBench replay;
    replay.ask(mi::commands::evaluate("x=3"), "a", link::Effect::write);
    CHECK(replay.ask(mi::commands::create_varobj("array"), "a") == "[4]");
    CHECK_THROWS_WITH(replay.ask(mi::commands::create_varobj("pointer"), "a"), has("not recorded"));
}

TEST_CASE("replay link: continue goes to the next shown stop, and another step is refused") {
    ReplayBench replay;
    CHECK_THROWS_WITH(replay.ask(mi::commands::step(), "a", link::Effect::step), has("went on with -exec-next"));
    CHECK_THROWS_WITH(replay.ask(mi::commands::next(), "b", link::Effect::step), has("not recorded"));
    replay.ask(mi::commands::resume(), "a", link::Effect::proceed);
    CHECK(replay.read_x("a") == "4");
    CHECK_THROWS_WITH(replay.ask(mi::commands::resume(), "a", link::Effect::proceed), has("ends at this stop"));
}

TEST_CASE("replay link: at the recorded pace, only the recorded resume is taken") {
    ReplayBench replay(recording::ReplayLink::Pace::as_recorded);
    CHECK_THROWS_WITH(replay.ask(mi::commands::resume(), "a", link::Effect::proceed), has("not recorded"));
}

}  // namespace gpudap::test
