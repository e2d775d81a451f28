// Times conditional breakpoints from launch to stop, beside cuda-gdb's own condition.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "benchmarks/benchmarks.hpp"
#include "benchmarks/raw_debugger.hpp"
#include "benchmarks/timing.hpp"
#include "support/debug.hpp"
#include "support/fixtures.hpp"

namespace gpudap::test {
namespace {

struct Quest {
    std::string sample;
    std::string arguments;
    std::string mark;
    std::string condition;
    /// The value of `i` at the stop.
    std::string index;
    /// These are more launch keys.
    Json keys = Json::object();
    std::string log_message;
};

int line_of(const Quest& quest) {
    return mark(fixture("samples/" + quest.sample + ".cu"), quest.mark);
}

void begin(Debug& debug, const std::string& samples, const Quest& quest) {
    const std::string program = samples + "/" + quest.sample;
    Json config = {{"program", program}, {"args", quest.arguments}};
    config.update(quest.keys);
    debug.launch(config);
    if (!quest.mark.empty()) {
        debug.break_at(program + ".cu",
                       {{{"line", line_of(quest)}, {"condition", quest.condition}, {"logMessage", quest.log_message}}});
    }
    debug.start();
}

double time_ours(const std::string& samples, const Quest& quest) {
    const Stopwatch watch;
    Debug debug;
    begin(debug, samples, quest);
    if (quest.mark.empty() || !quest.log_message.empty()) {
        debug.wait_for_exit();
    } else {
        debug.wait_for_stop();
    }
    const double seconds = watch.seconds();
    if (!quest.index.empty() && debug.frame().local("i") != quest.index)
        throw std::runtime_error("A wrong stop for " + quest.condition);
    debug.finish();
    return seconds;
}

double time_raw(const std::string& samples, const Quest& quest) {
    const Stopwatch watch;
    RawDebugger raw(samples + "/" + quest.sample, quest.arguments,
                    quest.sample + ".cu:" + std::to_string(line_of(quest)), quest.condition);
    const double seconds = watch.seconds();
    if (!quest.index.empty() &&
        raw.send({"-data-evaluate-expression i"}).find('"' + quest.index + '"') == std::string::npos)
        throw std::runtime_error("cuda-gdb made a wrong stop for " + quest.condition);
    return seconds;
}

double time_goto(const std::string& samples) {
    Debug debug;
    begin(debug, samples, {"reduce", "8192", "call"});
    debug.wait_for_stop();
    const Stopwatch watch;
    debug.console("gpu goto block 7812 thread 64");
    debug.wait_for_stop();
    const double seconds = watch.seconds();
    if (debug.frame().local("i") != "1000000") throw std::runtime_error("A wrong stop for goto");
    debug.finish();
    return seconds;
}

/// From the request to its effect, in the middle of testing a full GPU thread by thread.
double time_interruption(const std::string& samples, bool disconnects) {
    Debug debug(Json{{"supportsProgressReporting", true}});
    begin(debug, samples, {"reduce", "8192", "call", "in[i] < 0", "", {{"gpuProbes", false}}});
    debug.take_event("progressUpdate");
    const Stopwatch watch;
    if (!disconnects) debug.move("pause", 1);
    const double to_pause = watch.seconds();
    debug.finish();
    return disconnects ? watch.seconds() : to_pause;
}

}  // namespace

void bench_probes(const std::string& samples) {
    const auto time = [&](const Quest& quest, const std::string& what) {
        return repeat(quest.sample + " " + quest.arguments + ": " + what, 3, [&] { return time_ours(samples, quest); });
    };
    for (const Quest& quest : {Quest{"nan", "product 1024", "add", "isnan(term)"},
                               {"nan", "product 8192", "add", "isnan(term)"},
                               {"reduce", "8192", "call", "i == 1000000", "1000000"},
                               {"gelu", "1024", "store", "x != x", "796165"}}) {
        const double plain = time({quest.sample, quest.arguments, quest.mark}, "a plain breakpoint");
        std::printf("  %.2f times as long\n", time(quest, quest.condition) / plain);
    }
    const double unbroken = time({"probed", "loop"}, "no breakpoint, to the end");
    for (const char* const condition : {"iter == 1500", "$launch == 1501"})
        std::printf("  %.2f times as long\n", time({"probed", "loop", "step", condition}, condition) / unbroken);
    time({.sample = "reduce", .arguments = "8192", .mark = "call", .log_message = "{i}"}, "a logpoint, to the end");
}

void bench_search(const std::string& samples) {
    const auto ours = [&](const Quest& quest, std::size_t runs) {
        return repeat(quest.arguments + ": " + quest.condition + " " + quest.keys.dump(), runs,
                      [&] { return time_ours(samples, quest); });
    };
    const auto raw = [&](const Quest& quest, std::size_t runs) {
        return repeat(quest.arguments + ": " + quest.condition + " (cuda-gdb)", runs,
                      [&] { return time_raw(samples, quest); });
    };
    const Json on_host = {{"gpuProbes", false}};
    Quest small{"reduce", "512", "call", "i == 65000", "65000"};
    ours(small, 3);
    raw(small, 1);
    small.keys = on_host;
    ours(small, 3);
    small.keys = {{"gpuSearch", "exhaustive"}};
    ours(small, 1);

    ours({"reduce", "8192", "call", "i == 1000000", "1000000", on_host}, 3);
    repeat("8192: gpu goto, from the first stop", 1, [&] { return time_goto(samples); });
    repeat("pause during an exhaustive search", 1, [&] { return time_interruption(samples, false); });
    repeat("disconnect during an exhaustive search", 1, [&] { return time_interruption(samples, true); });
}

}  // namespace gpudap::test
