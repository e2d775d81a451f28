// Files that earlier releases made must keep opening. fixtures/README.md says where each came from.
#include <filesystem>
#include <regex>
#include <sstream>

#include "base/words.hpp"
#include "end-to-end/sessions.hpp"
#include "support/triage.hpp"

namespace gpudap::test {
namespace {

/// Keeps the stops, frames, locals and output of a walk. The rest is the adapter's prose, which may be reworded.
std::string facts_in_walk(const std::string& walk) {
    std::string facts;
    std::istringstream lines(walk);
    for (std::string line; std::getline(lines, line);) {
        for (const char* start : {"Stop ", "  #", "      ", "| ", "The program exited"}) {
            if (line.starts_with(start)) facts += line + "\n";
        }
    }
    // A frame is now named without its template arguments.
    return std::regex_replace(facts, std::regex(R"((#\d+ \w+)<\w+>)"), "$1");
}

/// A script that read the frozen document must find all of it in the present one, though prose may have been reworded
/// and keys added.
void check_still_holds(const Json& frozen, const Json& present) {
    const Json leaves = frozen.flatten();
    for (const auto& [path, value] : leaves.items()) {
        INFO(path);
        const Json::json_pointer place(path);
        REQUIRE(present.contains(place));
        const bool is_prose =
            value.is_string() && !is_one_of(place.back(), {"format", "outcome", "result", "kind", "confidence",
                                                           "function", "path", "name", "value"});
        if (is_prose) CHECK(present[place].is_string());
        // An empty list is null once it is flattened, and may have gained elements.
        if (!is_prose && !value.is_null()) CHECK(present[place] == value);
    }
}

Json frozen_json(const std::string& name) {
    return Json::parse(read_text(fixture("formats/" + name)));
}

}  // namespace

TEST_CASE("frozen: each recording walks as it did under the release that made it") {
    int count = 0;
    for (const auto& file : std::filesystem::directory_iterator(fixture("recordings"))) {
        std::filesystem::path path = file.path();
        if (path.extension() != ".rec") continue;
        INFO(path);
        const Outcome outcome = replay(path, false);
        CHECK(outcome.exit_code == 0);
        CHECK(facts_in_walk(outcome.output) == facts_in_walk(read_text(path.replace_extension(".walk"))));
        ++count;
    }
    CHECK(count >= 25);
}

TEST_CASE("frozen: format 1 gives the structs of any thread that was looked at") {
    Debug debug;
    debug.launch({{"replay", fixture("recordings/early-tour.rec")}});
    debug.run_to_stop();
    debug.console("gpu focus block 2 thread 37");
    CHECK(debug.frame().local("s") == "{value = 146.5, origin = 293}");
    CHECK(debug.frame(1).local("i") == "293");
    debug.finish();
}

TEST_CASE("frozen: format 2 gives the memory that came through a file") {
    const TemporaryFolder folder;
    Debug debug;
    debug.launch({{"replay", fixture("recordings/format-2-dump.rec")}});
    debug.run_to_stop();
    debug.frame(2).evaluate("gpu dump in 4 " + folder / "in.csv", "repl");
    CHECK(read_text(folder / "in.csv") == "0\n0.5\n1\n1.5\n");
    debug.finish();
}

TEST_CASE("frozen: an expectation of each format is met by its recording, and by no other") {
    const std::string file =
        fixture(GENERATE("formats/expectation-1.txt", "formats/expectation-2.txt", "formats/expectation-3.txt"));
    const auto expect = [&file](const std::string& recording) {
        return run({built("gpu-dap"), "replay", fixture(recording), "--expect", file});
    };
    CHECK(expect("recordings/tour.rec").exit_code == 0);
    CHECK(expect("recordings/steps.rec").exit_code == 1);
}

TEST_CASE("frozen: an expectation of format 1 is met though it masked the program's output") {
    const TemporaryFolder folder;
    run_triage({"--record", folder / "r.rec", "--", "echo", "sum 0x12345678"});
    // This file is constructed, in the form that version 1 gave such output.
    write_text(folder / "e", "gpu-dap-expectation 1\n| sum 0x*\nThe program exited with code 0.\n");
    CHECK(run({built("gpu-dap"), "replay", folder / "r.rec", "--expect", folder / "e"}).exit_code == 0);
}

TEST_CASE("frozen: an expectation of format 2 is met though it has whole names") {
    const TemporaryFolder folder;
    // This file is constructed from a frozen walk, with a kernel's name as a template's would be.
    std::string walk = read_text(fixture("recordings/kinds.walk"));
    REQUIRE_THAT(walk, has("#0 triple<int> at"));
    walk.replace(walk.find("GPU: mix"), 8, "GPU: ops::mix<Tile<4>, float>");
    for (const auto& [version, exit_code] : {std::pair{"2", 0}, {"3", 1}}) {
        write_text(folder / "e", std::string("gpu-dap-expectation ") + version + "\n" + walk);
        CHECK(run({built("gpu-dap"), "replay", fixture("recordings/kinds.rec"), "--expect", folder / "e"}).exit_code ==
              exit_code);
    }
}

TEST_CASE("frozen: the JSON of triage, of a job and of replay holds all that it did") {
    check_still_holds(frozen_json("triage-fault-1.json"),
                      triage_report({"--replay", fixture("recordings/triage-faults-global.rec")}));
    check_still_holds(frozen_json("triage-hang-1.json"),
                      triage_report({"--replay", fixture("recordings/triage-hang.rec")}));
    check_still_holds(frozen_json("triage-job-1.json"), triage_report({"--merge", fixture("reports/format-1")}));
    check_still_holds(frozen_json("replay-1.json"),
                      Json::parse(run({built("gpu-dap"), "replay", "--json", fixture("recordings/tour.rec")}).output));
}

TEST_CASE("frozen: the doctor's JSON holds all that it did") {
    check_still_holds(frozen_json("doctor-1.json"), Json::parse(run({built("gpu-dap"), "doctor", "--json"}).output));
}

TEST_CASE("frozen: an undo file of format 1 takes Qt Creator's file types back") {
    const TemporaryFolder folder;
    for (const std::string name : {"debuggers.xml", "profiles.xml"})
        write_text(folder / name, read_text(fixture("clients/qtcreator-16/" + name)));
    const std::string types = folder / "mimetypes/modifiedmimetypes.xml";
    write_text(types, read_text(fixture("formats/qtcreator-undo-1/modifiedmimetypes.xml")));
    write_text(folder / "gpu-dap-undo.xml", read_text(fixture("formats/qtcreator-undo-1/gpu-dap-undo.xml")));
    CHECK(run({built("gpu-dap"), "setup", "qtcreator", "--remove", "--settings-dir", folder.path()}).exit_code == 0);
    CHECK_THAT(read_text(types), has(R"(pattern="*.ixx;*.cu")") && !has("cuh") && !has("nvidia"));
}

}  // namespace gpudap::test
