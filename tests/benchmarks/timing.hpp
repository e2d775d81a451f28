#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

namespace gpudap::test {

inline constexpr int timed_rounds = 15;

class Stopwatch {
public:
    double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }
    double milliseconds() const { return seconds() * 1000; }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

inline double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values.at(values.size() / 2);
}

inline double median_milliseconds(const std::function<void()>& action) {
    // This one warms the caches.
    action();
    std::vector<double> times;
    for (int round = 0; round < timed_rounds; ++round) {
        const Stopwatch watch;
        action();
        times.push_back(watch.milliseconds());
    }
    return median(times);
}

inline void report(const std::string& name, double ours, double baseline, const char* unit = "ms",
                   const char* baseline_name = "raw") {
    std::printf("%-52s %8.2f %s %8.2f %s %s %6.2f times\n", name.c_str(), ours, unit, baseline, unit, baseline_name,
                ours / baseline);
}

/// Prints them all, and gives the median.
inline double repeat(const std::string& label, std::size_t runs, const std::function<double()>& action) {
    std::vector<double> times(runs);
    std::ranges::generate(times, action);
    std::ranges::sort(times);
    std::printf("%-64s %6.2f s (%.2f to %.2f in %zu)\n", label.c_str(), times[runs / 2], times.front(), times.back(),
                runs);
    return times[runs / 2];
}

}  // namespace gpudap::test
