#include "cli/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <optional>
#include <sstream>

#include "cli/exit_code.hpp"
#include "cli/expectation.hpp"
#include "cli/log_summary.hpp"
#include "cli/replay_check.hpp"
#include "cli/replay_walk.hpp"
#include "link/error.hpp"
#include "link/files.hpp"
#include "link/recording.hpp"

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

/// Nothing for a recording of our own.
std::optional<link::MiLog> read_foreign_log(const std::string& file) {
    constexpr std::size_t room_for_comments = 4096;
    const std::optional<std::string> bytes = link::read_file(file);
    if (!bytes)
        throw Error(ErrorId::bad_recording, fmt::format("Cannot read {}: {}.", file, link::why_unreadable(file)));
    const std::string text = link::decode_text(*bytes);
    if (text.substr(0, room_for_comments).find(link::recording_signature) != std::string::npos) return std::nullopt;
    if (std::optional<link::MiLog> log = link::parse_mi_log(text)) return log;
    throw Error(
        ErrorId::bad_recording,
        file +
            " is not a gpu-dap recording, and holds no GDB/MI. The launch key 'record' makes one; under cppdbg, set "
            "'engineLogging', and under Nsight, 'verboseLogging' and 'logFile'.");
}

/// Prints the file, and adds what does not depend on timing to `summary`.
int replay_file(const std::string& file, bool strict, std::string& summary) {
    if (const std::optional<link::MiLog> log = read_foreign_log(file)) {
        if (strict)
            throw Error(ErrorId::bad_recording,
                        fmt::format("{} is {}. --strict takes only gpu-dap's own recordings; use --expect.", file,
                                    log->format));
        const LogSummary read = summarise(*log);
        std::cout << "This is " << log->format << ".\n" << read.story << read.slowest_commands;
        summary += read.story;
        return exit_success;
    }
    std::ostringstream walk;
    const bool launched = print_stops(file, walk);
    std::cout << walk.str();
    summary += walk.str();
    if (strict) return check(file);
    return launched ? exit_success : exit_bad_input;
}

int meet_expectation(const ReplayOptions& options, const std::string& summary) {
    if (options.update) {
        write_expectation(options.expect, summary);
        std::cout << "Wrote " << options.expect << ".\n";
        return exit_success;
    }
    const std::string diff = compare_with_expectation(options.expect, summary);
    if (diff.empty()) {
        std::cout << "That is as " << options.expect << " expects.\n";
        return exit_success;
    }
    std::cerr << fmt::format("gpu-dap: this differs from {}:\n{}If that is meant, add --update.\n", options.expect,
                             diff);
    return exit_mismatch;
}

}  // namespace

int replay(const ReplayOptions& options) {
    int exit_code = exit_success;
    std::string summary;
    for (const std::string& file : options.files) {
        if (options.files.size() > 1) std::cout << "== " << file << '\n';
        try {
            exit_code = std::max(exit_code, replay_file(file, options.strict, summary));
        } catch (const Error& error) {
            std::cerr << "gpu-dap: " << error.what() << '\n';
            exit_code = exit_bad_input;
        }
    }
    if (options.expect.empty() || exit_code == exit_bad_input) return exit_code;
    return std::max(exit_code, meet_expectation(options, summary));
}

}  // namespace gpudap::cli
