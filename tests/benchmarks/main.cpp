// Times the adapter beside its baselines: gpu-dap-bench SAMPLES GROUP...
#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>

#include "benchmarks/benchmarks.hpp"

int main(int argc, char** argv) {
    using namespace gpudap::test;
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    try {
        const std::map<std::string, void (*)(const std::string&)> groups{
            {"steps", bench_steps},       {"endings", bench_endings}, {"views", bench_views},
            {"probes", bench_probes},     {"search", bench_search},   {"host", bench_host},
            {"monitors", bench_monitors}, {"flood", bench_flood},     {"parser", bench_parser},
            {"replay", bench_replay},     {"triton", bench_triton}};
        if (argc < 3) throw std::runtime_error("Give the samples' folder and the groups. './dev bench' does it all.");
        for (int index = 2; index < argc; ++index) {
            const auto group = groups.find(argv[index]);
            if (group == groups.end())
                throw std::runtime_error(std::string("There is no group '") + argv[index] + "'. './dev' lists them.");
            std::printf("== %s\n", argv[index]);
            group->second(argv[1]);
        }
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
