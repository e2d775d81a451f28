#include <filesystem>

#include "fuzz/targets.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace gpudap::test {

TEST_CASE("fuzzing: each seed, and each input that once broke a rule, keeps them all") {
    const auto [name, target] = GENERATE(table<std::string, void (*)(std::string_view)>({
        {"mi_parser", fuzz_mi_parser},
        {"framing", fuzz_framing},
        {"log_readers", fuzz_log_readers},
        {"gpu_grammar", fuzz_gpu_grammar},
        {"solver", fuzz_solver},
        {"expression", fuzz_expression},
    }));
    int inputs = 0;
    for (const auto& file : std::filesystem::directory_iterator(fixture("fuzz/" + name))) {
        INFO(file.path());
        CHECK_NOTHROW(target(read_text(file.path())));
        ++inputs;
    }
    CHECK(inputs > 0);
}

}  // namespace gpudap::test
