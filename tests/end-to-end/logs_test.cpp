// The logs of cppdbg, Qt Creator and Eclipse here are constructed, by dressing a real transcript in their formats.
#include <filesystem>
#include <functional>
#include <sstream>

#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

using Dress = std::function<std::string(bool is_command, const std::string& text)>;

std::string dressed(const std::string& transcript, const Dress& dress) {
    std::istringstream lines(read_text(fixture("transcripts/" + transcript)));
    std::string log;
    for (std::string line; std::getline(lines, line);) {
        const std::size_t direction = line.find(' ') + 1;
        log += dress(line[direction] == '>', line.substr(std::min(direction + 2, line.size())));
        log += '\n';
    }
    return log;
}

std::string wrapped_as_eclipse(bool /*is_command*/, const std::string& text) {
    std::string line = "196,132 " + text;
    for (std::size_t at = 100; at < line.size(); at += 102) line.insert(at, "\\\n");
    return line;
}

std::string as_utf16(const std::string& ascii, bool big_endian) {
    std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
    for (const char c : ascii) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
    return bytes;
}

Outcome expect(const std::string& log, const std::string& expectation, bool update = false) {
    std::vector<std::string> command{built("gpu-dap"), "replay", log, "--expect", expectation};
    if (update) command.emplace_back("--update");
    return run(command);
}

}  // namespace

TEST_CASE("logs: a transcript gives its stops, errors, diagnosis and slowest commands") {
    const auto summary = [](const std::string& name) {
        return replay(fixture("transcripts/" + name + ".mi"), false).output;
    };
    CHECK_THAT(summary("cond-slow"), has("breakpoint, in block (507,0,0) thread (104,0,0): reduce at reduce.cu:22") &&
                                         has("The slowest commands:\n   28.644 s  -exec-continue, until it stopped"));
    CHECK_THAT(summary("fault-global"), has("GPU fault: Warp Illegal Address") && has("faults.cu:9"));
    CHECK_THAT(summary("fault-config"), has("cudaLaunchKernel failed with") && has("block dimensions of (2048,1,1)"));
    CHECK_THAT(summary("leapfrog-512"), has("The focus moves to block (507,0,0) thread (104,0,0)"));
    CHECK_THAT(summary("cond-million"), has("The log ends with the program running."));
    CHECK_THAT(summary("tour"), has("Error in -"));
    const TemporaryFolder folder;
    write_text(folder / "padded", "1-exec-next  \n1^error,msg=\"No.\"  \n");
    CHECK_THAT(replay(folder / "padded", false).output, has("Error in -exec-next: No.\n"));
    CHECK_THAT(summary("python-torch"), !has("The driver says"));
    for (const auto& file : std::filesystem::directory_iterator(fixture("transcripts")))
        CHECK(replay(file.path(), false).exit_code == 0);
}

TEST_CASE("logs: every format, however it was saved, gives the same summary") {
    const TemporaryFolder folder;
    REQUIRE(expect(fixture("transcripts/leapfrog-512.mi"), folder / "expected", true).exit_code == 0);
    const std::vector<std::pair<std::string, Dress>> formats{
        {"cppdbg",
         [](bool is_command, const std::string& text) {
             const std::string line = (is_command ? "1: (120) <-" : "1: (121) ->") + text;
             return line + "\n--> E (output): " + Json{{"output", line}}.dump();
         }},
        {"Qt Creator",
         [](bool is_command, const std::string& text) { return (is_command ? "<" : ">") + text + "\ndNOTE: x"; }},
        {"Eclipse", wrapped_as_eclipse},
        {"bare", [](bool is_command, const std::string& text) { return is_command ? "program output" : text; }},
        {"bare",
         [](bool, const std::string& text) {
             return (text.starts_with("*stopped") ? "no newline" : "") + text + "\r\n\r";
         }},
    };
    for (const auto& [name, dress] : formats) {
        const std::string log = dressed("leapfrog-512.mi", dress);
        for (const std::string& saved : {log, "\xEF\xBB\xBF" + log, "My log\n" + log, log.substr(0, log.size() - 25),
                                         as_utf16(log, false), as_utf16(log, true)}) {
            write_text(folder / "log", saved);
            const Outcome outcome = expect(folder / "log", folder / "expected");
            INFO(name << ": " << outcome.errors);
            CHECK(outcome.exit_code == 0);
            CHECK_THAT(outcome.output.substr(0, outcome.output.find('\n')), has(name));
        }
    }
}

TEST_CASE("logs: Nsight's own is read, and a stop that was cut short is marked") {
    CHECK_THAT(replay(fixture("logs/nsight-reduce.log"), false).output,
               has("Nsight") && has("Stop 1, breakpoint, in block (0,0,0) thread (0,0,0): reduce at reduce.cu:") &&
                   has("Stop 2, step,"));
    const TemporaryFolder folder;
    write_text(folder / "log",
               ">*stopped,reason=\"breakpoint-hit\",thread-id=\"1\",frame={func=\"ma\n>3^error,msg=\"\\e[2J\"\n");
    CHECK(replay(folder / "log", false).output ==
          "This is a Qt Creator log.\nStop 1, breakpoint, on the host\n  The log holds only part of this stop.\nError: "
          "\\x1b[2J\n");
}

TEST_CASE("logs: an expectation ignores addresses, shows a diff, and replaces no other file") {
    const TemporaryFolder folder;
    const auto log_with = [&folder](const std::string& address, const std::string& code) {
        write_text(folder / "log", "^error,msg=\"No memory at " + address + " in process 1" + address.substr(9) +
                                       "\"\n*stopped,reason=\"exited\",exit-code=\"" + code + "\"\n");
        return folder / "log";
    };
    CHECK_THAT(expect(log_with("0x7ffd00011", "01"), folder / "expected").errors, has("--update writes it"));
    CHECK(expect(log_with("0x7ffd00011", "01"), folder / "expected", true).exit_code == 0);
    CHECK(read_text(folder / "expected") ==
          "gpu-dap-expectation 3\nError: No memory at 0x* in process *\nThe program exited with code 1.\n");
    CHECK(expect(log_with("0x7aaa00022", "01"), folder / "expected").exit_code == 0);
    const Outcome changed = expect(log_with("0x7aaa00022", "02"), folder / "expected");
    CHECK(changed.exit_code == 1);
    CHECK_THAT(changed.errors, has(":\n-The program exited with code 1.\n+The program exited with code 2.\n"));

    write_text(folder / "notes", "* stopped working\n-exec nothing\n=1\n");
    CHECK_THAT(expect(folder / "log", folder / "notes", true).errors, has("is not an expectation file"));
    CHECK_THAT(read_text(folder / "notes"), has("stopped working"));
    CHECK_THAT(replay(folder / "notes", false).errors, has("holds no GDB/MI"));
    CHECK(replay(folder / "notes", false).exit_code == 2);
    CHECK_THAT(replay(folder / "log").errors, has("--strict takes only"));

    CHECK(expect(fixture("recordings/fault.rec"), folder / "fault", true).exit_code == 0);
    CHECK(expect(fixture("recordings/assert.rec"), folder / "fault").exit_code == 1);
}

}  // namespace gpudap::test
