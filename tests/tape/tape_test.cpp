#include <filesystem>

#include "support/catch.hpp"
#include "support/debug.hpp"
#include "support/fixtures.hpp"

namespace gpudap::test {
namespace {

Outcome run_tape_tool(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), built("gpu-dap-tape"));
    return run(arguments);
}

/// Makes the tape of a run of the host's test program, so that the tool can be tested with no GPU.
class HostTape {
public:
    HostTape() {
        Debug live({built("gpu-dap-tape"), "record", folder_ / "spin.run"}, Json::object(), {});
        pause_and_read(live, true);
        live.finish();
        const Outcome cut = run_tape_tool({"cut", folder_ / "spin.run"});
        REQUIRE(cut.errors.empty());
    }

    static void pause_and_read(Debug& debug, bool lists_threads) {
        debug.launch({{"program", built("subject")}, {"args", "spin"}, {"debuggerArgs", {"-nx"}}});
        debug.start();
        debug.wait_for_output("stdout", "spinning");
        if (lists_threads) debug.threads();
        CHECK(debug.count_events("stopped") == 0);
        CHECK(debug.move("pause", 1)["reason"] == "pause");
        if (!lists_threads) debug.stack();
        CHECK(debug.console("6 * 7") == "42");
        CHECK(debug.stack().back().name == "main");
    }

    std::string path(const std::string& extension) const { return folder_ / ("spin" + extension); }

    /// Changes the first place in which one of its files has that text.
    void alter(const std::string& extension, const std::string& from, const std::string& to) const {
        std::string text = read_text(path(extension));
        write_text(path(extension), text.replace(text.find(from), from.size(), to));
    }

private:
    TemporaryFolder folder_;
};

}  // namespace

TEST_CASE("tapes: each one meets its expectation") {
    std::vector<std::string> arguments{"check"};
    for (const auto& file : std::filesystem::directory_iterator(fixture("tapes"))) {
        if (file.path().extension() == ".tape") arguments.push_back(file.path());
    }
    CHECK(arguments.size() > 100);
    const Outcome outcome = run_tape_tool(arguments);
    INFO(outcome.errors);
    CHECK(outcome.exit_code == 0);
}

TEST_CASE("tapes: one holds no answers or snapshots, and waits for a client that asks other things") {
    const HostTape tape;
    CHECK_THAT(read_text(tape.path(".tape")),
               has("-exec-interrupt") && !has(" answer {") && !has(" stop reason=") && !has("-stack-list-variables"));
    Debug played({built("gpu-dap-tape"), "play", tape.path(".tape")}, Json::object(), {});
    HostTape::pause_and_read(played, false);
    CHECK_THROWS_WITH(played.console("6 * 8"), has("not recorded"));
    CHECK_THROWS_WITH(played.finish(), has("6 * 8") && has("./dev record"));
}

TEST_CASE("tapes: a changed response, event or output fails until the expectation is written again") {
    const HostTape tape;
    const std::string expectation = read_text(tape.path(".expected"));
    for (const std::string part : {"supportsCancelRequest", R"("reason":"pause")", "spinning", "Using "}) {
        tape.alter(".expected", part, "other");
        const Outcome stale = run_tape_tool({"check", tape.path(".tape")});
        CHECK(stale.exit_code == 1);
        CHECK_THAT(stale.errors, has(part) && has("./dev expect"));
        CHECK(run_tape_tool({"expect", tape.path(".tape")}).exit_code == 0);
        CHECK(read_text(tape.path(".expected")) == expectation);
    }
    CHECK(run_tape_tool({"check", tape.path(".tape")}).exit_code == 0);
}

TEST_CASE("tapes: no expectation is written of one that lacks a command, and no tape of a run that plays otherwise") {
    const HostTape tape;
    const std::string expectation = read_text(tape.path(".expected"));
    tape.alter(".tape", "-stack-list-frames", "-stack-list-others");
    const Outcome lacking = run_tape_tool({"expect", tape.path(".tape")});
    CHECK(lacking.exit_code == 1);
    CHECK_THAT(lacking.errors, has("not recorded: -stack-list-frames") && has("./dev record"));
    CHECK(read_text(tape.path(".expected")) == expectation);

    tape.alter(".run", R"("result":"42")", R"("result":"43")");
    CHECK_THAT(run_tape_tool({"cut", tape.path(".run")}).errors, has("does not play as it ran"));
}

}  // namespace gpudap::test
