// gpu-dap-tape is the adapter as the GPU scenarios run it, and the tool that keeps their tapes. It is not installed.
#include <csignal>
#include <exception>
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include "tape/tape.hpp"

namespace gpudap::tape {
namespace {

constexpr const char* usage =
    R"(gpu-dap-tape record RUN               Serve DAP with a real debugger, and record the run.
gpu-dap-tape play TAPE                Serve DAP from a tape.
gpu-dap-tape record-triage RUN PLAN   Triage a program, and record the run.
gpu-dap-tape play-triage TAPE         Triage from a tape.
gpu-dap-tape cut RUN...               Make the tape and the expectation of each recorded run.
gpu-dap-tape expect TAPE...           Write each tape's expectation.
gpu-dap-tape check TAPE...            Fail unless each tape meets its expectation.
)";

/// One file's failure does not keep the others from being done.
int for_each_file(std::span<const std::string> paths, void (*work)(const std::string&)) {
    int exit_code = 0;
    for (const std::string& path : paths) {
        try {
            work(path);
        } catch (const std::exception& error) {
            std::cerr << error.what() << '\n';
            exit_code = 1;
        }
    }
    return exit_code;
}

int run_command(const std::string& command, std::span<const std::string> operands) {
    if (command == "record" && operands.size() == 1) return serve_live(operands[0]);
    if (command == "play" && operands.size() == 1) return serve_tape(operands[0]);
    if (command == "record-triage" && operands.size() == 2) return triage_live(operands[0], operands[1]);
    if (command == "play-triage" && operands.size() == 1) return triage_tape(operands[0]);
    if (command == "cut" && !operands.empty()) return for_each_file(operands, cut_tape);
    if (command == "expect" && !operands.empty()) return for_each_file(operands, write_expectation);
    if (command == "check" && !operands.empty()) return for_each_file(operands, check_expectation);
    std::cerr << usage;
    return 2;
}

}  // namespace
}  // namespace gpudap::tape

int main(int argc, char** argv) {
    std::signal(SIGPIPE, SIG_IGN);
    try {
        const std::vector<std::string> words(argv + 1, argv + argc);
        if (words.empty()) return gpudap::tape::run_command("", {});
        return gpudap::tape::run_command(words[0], std::span(words).subspan(1));
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 2;
    }
}
