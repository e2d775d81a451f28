// Times the reading of MI: by the parser, and by `gpu-dap replay`.
#include <algorithm>
#include <filesystem>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "benchmarks/benchmarks.hpp"
#include "benchmarks/timing.hpp"
#include "mi/parser.hpp"
#include "support/background.hpp"
#include "support/debug.hpp"

namespace gpudap::test {
namespace {

/// As ours is timed: the median of 15 rounds, here after five to warm up.
constexpr const char* cdt_timer = R"(
const [file, input] = process.argv.slice(1);
const parser = new (require(file).MIParser)({ emit() {} });
const lines = require("fs").readFileSync(input, "utf8").split("\n");
const times = Array.from({ length: 20 }, () => {
    const start = performance.now();
    for (const line of lines) {
        if (/^\d+\^/.test(line)) parser.queueCommand(parseInt(line), "", () => {});
        parser.parseLine(line);
    }
    return performance.now() - start;
});
console.log(times.slice(5).sort((a, b) => a - b)[7]);
)";

std::vector<std::string> transcript_lines() {
    std::vector<std::string> lines;
    for (const auto& file : std::filesystem::directory_iterator(fixture("transcripts"))) {
        std::istringstream text(read_text(file.path()));
        for (std::string line; std::getline(text, line);) {
            const std::size_t space = line.find(' ');
            if (space != std::string::npos && line.compare(space, 3, " < ") == 0)
                lines.push_back(line.substr(space + 3));
        }
    }
    return lines;
}

/// Constructed: the longest table of the transcripts, with its rows repeated.
std::string huge_record(const std::vector<std::string>& lines) {
    const std::string& table = *std::ranges::max_element(lines, {}, &std::string::size);
    std::string record = table.substr(0, table.size() - 2);
    const std::string rows = "," + record.substr(record.find("body=[") + 6);
    while (record.size() < 12'000'000) record += rows;
    if (!std::holds_alternative<mi::ResultRecord>(mi::parse_line(record + "]}")))
        throw std::runtime_error("The huge record does not parse");
    return record + "]}";
}

void compare_parsers(const std::string& name, const std::vector<std::string>& lines) {
    std::string text;
    for (const std::string& line : lines) text += line + "\n";
    const auto rate = [&text](double milliseconds) { return static_cast<double>(text.size()) / 1000 / milliseconds; };
    const double ours = rate(median_milliseconds([&lines] {
        for (const std::string& line : lines) mi::parse_line(line);
    }));
    if (cdt_file("").empty()) {
        std::printf("%-52s %8.2f MB/s\n", name.c_str(), ours);
        return;
    }
    const TemporaryFolder folder;
    write_text(folder / "input", text);
    const Outcome theirs = run({"node", "-e", cdt_timer, cdt_file("MIParser.js"), folder / "input"});
    if (theirs.exit_code != 0) throw std::runtime_error(theirs.errors);
    report(name, ours, rate(std::stod(theirs.output)), "MB/s", "cdt");
}

struct ReplayCost {
    double milliseconds = 0;
    double megabytes = 0;
};

ReplayCost cost_of_replay(const std::string& path) {
    ReplayCost cost;
    cost.milliseconds = median_milliseconds([&path] {
        const Outcome outcome = run({built("gpu-dap"), "replay", path});
        if (outcome.exit_code != 0) throw std::runtime_error(outcome.errors);
    });
    // The system's own figure would include the pages of this process, from before the exec.
    const Background replay({"sh", "-c", R"(exec "$0" replay "$1" >/dev/null)", built("gpu-dap"), path});
    while (!replay.has_ended()) {
        if (os::status_of(replay.pid()).name == "gpu-dap")
            cost.megabytes = std::max(cost.megabytes, peak_megabytes(replay.pid()));
        std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    return cost;
}

void compare_lengths(const std::string& name, const std::string& shorter, const std::string& longer) {
    const ReplayCost once = cost_of_replay(shorter);
    const ReplayCost tenfold = cost_of_replay(longer);
    const std::string title = name + " of " + std::to_string(std::filesystem::file_size(longer) / 1'000'000) + " MB";
    report(title, tenfold.milliseconds, once.milliseconds, "ms", "for a tenth");
    report(title, tenfold.megabytes, once.megabytes, "MB", "for a tenth");
}

std::string repeat_tour(const std::string& path, int times) {
    const std::string tour = read_text(fixture("transcripts/tour.mi"));
    std::string text;
    for (; times > 0; --times) text += tour;
    write_text(path, text);
    return path;
}

std::string record_laps(const std::string& path, int laps) {
    const std::string source = fixture("host/subject.cpp");
    Debug debug;
    debug.launch({{"program", built("subject")}, {"args", "spin"}, {"record", path}});
    debug.break_at(source, {mark(source, "lap")});
    debug.run_to_stop();
    for (; laps > 0; --laps) {
        debug.take_messages();
        debug.move("continue");
        debug.frame().evaluate("laps");
    }
    debug.finish();
    return path;
}

}  // namespace

void bench_parser(const std::string& /*samples*/) {
    const std::vector<std::string> lines = transcript_lines();
    compare_parsers("the transcripts", lines);
    compare_parsers("one record of 12 MB", {huge_record(lines)});
}

void bench_replay(const std::string& /*samples*/) {
    const TemporaryFolder folder;
    compare_lengths("an MI log", repeat_tour(folder / "short.mi", 50), repeat_tour(folder / "long.mi", 500));
    compare_lengths("a recording", record_laps(folder / "short.rec", 300), record_laps(folder / "long.rec", 3000));
}

}  // namespace gpudap::test
