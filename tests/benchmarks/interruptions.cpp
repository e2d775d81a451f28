// Times how soon a program is ended or paused, when that is hard.
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "benchmarks/benchmarks.hpp"
#include "benchmarks/timing.hpp"
#include "support/debug.hpp"
#include "support/endings.hpp"

namespace gpudap::test {
namespace {

double time_pause(const std::vector<std::string>& arguments, const std::string& first_output) {
    Debug debug;
    debug.launch({{"program", built("subject")}, {"args", arguments}});
    debug.start();
    debug.wait_for_output("stdout", first_output);
    std::vector<double> times;
    for (int round = 0; round < timed_rounds; ++round) {
        const Stopwatch watch;
        debug.move("pause", 1);
        times.push_back(watch.milliseconds());
        debug.request("continue", {{"threadId", 1}});
        debug.take_messages();
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    debug.finish();
    return median(times);
}

}  // namespace

void bench_endings(const std::string& samples) {
    const std::string source = samples + "/spin.cu";
    for (const std::string_view ending : endings) {
        Debug debug;
        debug.launch({{"program", samples + "/spin"}});
        debug.break_at(source, {mark(source, "lap")});
        if (debug.run_to_stop()["threadId"] != Debug::gpu_thread) throw std::runtime_error("No kernel is spinning");
        debug.break_at(source, {});
        debug.request("continue", {{"threadId", 1}});
        const std::vector<pid_t> processes = os::descendants_of(debug.pid());
        const Stopwatch watch;
        bring_about(ending, debug);
        const std::string survivors = survivors_of(processes);
        std::printf("%-52s %8.2f s for %zu processes\n", std::string(ending).c_str(), watch.seconds(),
                    processes.size());
        if (!survivors.empty()) throw std::runtime_error("These live on: " + survivors);
    }
    const std::string users = run({"nvidia-smi", "--query-compute-apps=name", "--format=csv,noheader"}).output;
    if (users.find("spin") != std::string::npos) throw std::runtime_error("The GPU is still held: " + users);
}

void bench_flood(const std::string& /*samples*/) {
    report("pause, while the program floods", time_pause({"lines", "1000000"}, "x"), time_pause({"spin"}, "spinning"),
           "ms", "if silent");
}

}  // namespace gpudap::test
