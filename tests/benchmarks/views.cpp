// Times the whole-GPU views, each beside the same MI commands sent raw.
#include <algorithm>
#include <cstdio>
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

constexpr std::size_t dump_bytes = std::size_t{16} << 20;

void across_raw(RawDebugger& raw, int threads) {
    constexpr int per_batch = 512;
    for (int first = 0; first < threads; first += per_batch) {
        std::vector<std::string> commands;
        for (int flat = first; flat < std::min(threads, first + per_batch); ++flat) {
            commands.push_back("-cuda-focus-switch kernel 1 block (0,0,0) thread (" + std::to_string(flat % 32) + "," +
                               std::to_string(flat / 32) + ",0)");
            commands.emplace_back("-data-evaluate-expression linear");
        }
        raw.send(commands);
    }
}

/// The quickest of the ways to get the bytes into a file.
double fastest_raw_dump(RawDebugger& raw, const TemporaryFolder& folder) {
    const std::string answer = raw.send({"-data-evaluate-expression large"});
    const std::size_t address = std::stoull(answer.substr(answer.find("0x")), nullptr, 16);
    double fastest = 1e9;
    for (const std::string space : {"@global", "@generic"}) {
        for (const std::size_t part : {dump_bytes, dump_bytes / 8, dump_bytes / 64}) {
            std::vector<std::string> commands;
            for (std::size_t done = 0; done < dump_bytes; done += part) {
                commands.push_back(std::string("-interpreter-exec console \"") + (done == 0 ? "dump" : "append") +
                                   " binary value " + folder / "raw" + " *(" + space + " char(*)[" +
                                   std::to_string(part) + "])" + std::to_string(address + done) + "\"");
            }
            const double time = median_milliseconds([&] { raw.send(commands); });
            std::printf("  raw dump as %s in parts of %zu KiB: %.1f ms\n", space.c_str(), part >> 10, time);
            fastest = std::min(fastest, time);
        }
    }
    return fastest;
}

double time_command(Debug& debug, const std::string& command, const std::string& expected) {
    return median_milliseconds([&] {
        const std::string text = debug.console(command);
        if (text.find(expected) == std::string::npos) throw std::runtime_error(command + " gave " + text);
    });
}

void bench_buffers(const std::string& samples) {
    const TemporaryFolder folder;
    const int line = mark(samples + "/buffers.cu", "filled");
    Debug debug;
    debug.launch({{"program", samples + "/buffers"}});
    debug.break_at(samples + "/buffers.cu", {line});
    debug.run_to_stop();
    debug.console("gpu focus thread (0,0)");
    const double warp = time_command(debug, "gpu across warp linear", "in all 32 threads");
    const double block =
        time_command(debug, "gpu across block linear", "5 + 3 * threadIdx.x + 100 * threadIdx.y in all 1,024");
    const double dump =
        time_command(debug, "gpu dump large 4194304 " + folder / "ours overwrite", "maximum 4194303, 1 NaN");
    debug.finish();

    RawDebugger raw(samples + "/buffers", "", "buffers.cu:" + std::to_string(line));
    report("gpu across warp", warp, median_milliseconds([&] { across_raw(raw, 32); }));
    report("gpu across block (1,024 threads)", block, median_milliseconds([&] { across_raw(raw, 1024); }));
    report("gpu dump (16 MiB)", dump, fastest_raw_dump(raw, folder));
    if (read_text(folder / "ours") != read_text(folder / "raw")) throw std::runtime_error("The two dumps differ");
}

void bench_where(const std::string& samples) {
    Debug debug;
    debug.launch({{"program", samples + "/crowd"}, {"args", "8192"}});
    debug.run_to_stop();
    const double where = time_command(debug, "gpu where", " of 8,192 blocks");
    const std::string text = debug.console("gpu where");
    debug.finish();
    RawDebugger raw(samples + "/crowd", "8192", "");
    std::printf("  %s\n", text.substr(0, text.find('\n')).c_str());
    report("gpu where", where, median_milliseconds([&] {
               raw.send({"-cuda-info-blocks device 0 kernel 0", "-cuda-info-threads device 0 kernel 0"});
           }));
}

}  // namespace

void bench_views(const std::string& samples) {
    bench_buffers(samples);
    bench_where(samples);
}

}  // namespace gpudap::test
