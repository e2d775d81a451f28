// Times the stops of monitors beside a plain breakpoint, and healthy kernels with monitors beside their own time.
#include <cstdio>
#include <stdexcept>
#include <string>

#include "benchmarks/benchmarks.hpp"
#include "benchmarks/timing.hpp"
#include "support/debug.hpp"
#include "support/fixtures.hpp"

namespace gpudap::test {
namespace {

enum class Way : std::uint8_t { plain, nans, watch };

struct Subject {
    std::string sample;
    std::string arguments;
    /// A plain breakpoint goes on this line.
    std::string mark;
    /// The watch is set at the line that is marked "launch".
    std::string element;
};

double time_to_stop(const std::string& samples, const Subject& subject, Way way) {
    const Stopwatch watch;
    const std::string program = samples + "/" + subject.sample;
    Debug debug;
    debug.launch({{"program", program}, {"args", subject.arguments}, {"stopOnNan", way == Way::nans}});
    if (way == Way::plain) debug.break_at(program + ".cu", {mark(program + ".cu", subject.mark)});
    if (way == Way::watch) debug.break_at(program + ".cu", {mark(program + ".cu", "launch")});
    Json stop = debug.run_to_stop();
    if (way == Way::watch) {
        debug.frame().evaluate("gpu watch " + subject.element, "repl");
        stop = debug.move("continue");
    }
    const double seconds = watch.seconds();
    if (stop.contains("text") == (way == Way::plain)) throw std::runtime_error("A wrong stop: " + stop.dump());
    debug.finish();
    return seconds;
}

std::string kernel_times(const std::string& samples, const std::string& program, Way way) {
    Debug debug;
    debug.launch({{"program", program}, {"stopOnNan", way == Way::nans}});
    debug.break_at(samples + "/timed.cu", {mark(samples + "/timed.cu", "ready")});
    debug.run_to_stop();
    if (way == Way::watch) debug.frame().evaluate("gpu watch spare[0]", "repl");
    debug.run_to_exit();
    debug.finish();
    return debug.output();
}

std::string triton_times_with_nan_filter(const std::string& script) {
    Debug debug;
    debug.launch({{"program", script}, {"stopOnNan", true}});
    debug.start();
    if (debug.await_either("stopped", "exited") != "exited") throw std::runtime_error("A healthy kernel has stopped.");
    debug.finish();
    return debug.output();
}

void print_times(const char* what, const std::string& times) {
    std::printf("  %-20s %s\n", what, times.c_str());
}

}  // namespace

void bench_triton(const std::string& /*samples*/) {
    const std::string script = fixture("samples/python_timed.py");
    std::printf("python_timed.py, in ms for each kernel, and a hash of the results\n");
    print_times("no debugger", run({"python3", script}).output);
    print_times("gpu-nan", triton_times_with_nan_filter(script));
}

void bench_monitors(const std::string& samples) {
    for (const Subject& subject : {Subject{"nan", "product 8192", "add", "result[8189 * 8192 + 700]"},
                                   {"gelu", "1024", "store", "dO[796165]"}}) {
        const auto time = [&](const std::string& what, Way way) {
            return repeat(subject.sample + " " + subject.arguments + ": " + what, 3,
                          [&] { return time_to_stop(samples, subject, way); });
        };
        const double plain = time("a plain breakpoint", Way::plain);
        std::printf("  %.2f times as long\n", time("the first NaN", Way::nans) / plain);
        std::printf("  %.2f times as long\n", time("the write of " + subject.element, Way::watch) / plain);
    }
    for (const std::string& program : {samples + "/timed", samples + "/timed-optimised"}) {
        std::printf("%s, in ms for each kernel\n", program.substr(samples.size() + 1).c_str());
        print_times("no debugger", run({program}).output);
        print_times("no monitors", kernel_times(samples, program, Way::plain));
        print_times("gpu-nan", kernel_times(samples, program, Way::nans));
        print_times("a data breakpoint", kernel_times(samples, program, Way::watch));
        print_times("memcheck", run({"compute-sanitizer", "--log-file", "/dev/null", program}).output);
    }
}

}  // namespace gpudap::test
