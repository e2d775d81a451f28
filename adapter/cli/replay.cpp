#include "cli/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "cli/exit_code.hpp"
#include "cli/replay_check.hpp"
#include "cli/replay_walk.hpp"
#include "link/error.hpp"

namespace gpudap::cli {
namespace {

constexpr std::size_t most_differences_shown = 10;

int check(const std::string& file) {
    const std::vector<std::string> differences = find_differences(file);
    if (differences.empty()) {
        std::cout << "Strict: the adapter asked and answered just what was recorded.\n";
        return exit_success;
    }
    std::cerr << fmt::format("gpu-dap: {} differs from this adapter in {} place(s):\n", file, differences.size());
    for (std::size_t index = 0; index < std::min(differences.size(), most_differences_shown); ++index) {
        std::cerr << "- " << differences[index] << '\n';
    }
    std::cerr << "If the adapter is meant to have changed, record the run again.\n";
    return exit_mismatch;
}

}  // namespace

int replay(const ReplayOptions& options) {
    int exit_code = exit_success;
    for (const std::string& file : options.files) {
        if (options.files.size() > 1) std::cout << "== " << file << '\n';
        try {
            const bool launched = print_stops(file, std::cout);
            const int walk_code = launched ? exit_success : exit_bad_input;
            exit_code = std::max(exit_code, options.strict ? check(file) : walk_code);
        } catch (const Error& error) {
            std::cerr << "gpu-dap: " << error.what() << '\n';
            exit_code = exit_bad_input;
        }
    }
    return exit_code;
}

}  // namespace gpudap::cli
