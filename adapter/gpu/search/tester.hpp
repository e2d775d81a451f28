#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gpu/search/thread_reads.hpp"

namespace gpudap::gpu {

/// Tests a condition in threads that stand at one address. Finding a variable is a third of the debugger's time for
/// each thread, and at one address an integer is in the same register in all. So a long search names the registers
/// instead, and puts the condition itself only to the threads that this does not rule out.
class Tester {
public:
    Tester(debugger::Debugger& debugger, backend::Kernel kernel, std::string condition)
        : debugger_(debugger), kernel_(std::move(kernel)), condition_(std::move(condition)) {}

    Task<std::vector<debugger::TestResult>> test(Threads threads);

private:
    /// An expression that equals the variable in all these threads, or else its name.
    Task<std::string> by_register(std::string name, Threads witnesses);
    Task<std::string> rewrite(Threads witnesses);

    debugger::Debugger& debugger_;
    backend::Kernel kernel_;
    std::string condition_;
    std::optional<std::string> quick_form_;
};

}  // namespace gpudap::gpu
