// Times the adapter on a GPU, beside raw cuda-gdb: gpu-dap-bench SAMPLES [views|search]
#include <cstdio>
#include <stdexcept>
#include <string>

#include "benchmarks/benchmarks.hpp"

int main(int argc, char** argv) {
    try {
        const std::string group = argc > 2 ? argv[2] : "";
        if (argc < 2 || (argc > 2 && group != "views" && group != "search"))
            throw std::runtime_error(
                "Give the samples' folder, and perhaps 'views' or 'search'. './dev bench' does it all.");
        if (group != "search") gpudap::test::bench_views(argv[1]);
        if (group != "views") gpudap::test::bench_search(argv[1]);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
