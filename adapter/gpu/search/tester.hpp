#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gpu/search/thread_reads.hpp"

namespace gpudap::gpu {

/// A tester tests a condition in threads that stand at one address. Finding a variable takes a third of the debugger's
/// time for each thread, and at one address an integer is in the same register in all. So a long search names the
/// registers instead, and tests the condition itself only in the threads that this does not rule out.
class Tester {
public:
    Tester(debugger::Debugger& debugger, backend::Kernel kernel, std::string condition)
        : debugger_(debugger), kernel_(std::move(kernel)), condition_(std::move(condition)) {}

    Task<std::vector<debugger::TestResult>> test(Threads threads);

private:
    /// The result is an expression on a register that equals the variable in all the sampled threads, or else the
    /// variable's name.
    Task<std::string> by_register(std::string name, Threads sampled);
    Task<std::string> rewrite(Threads sampled);

    debugger::Debugger& debugger_;
    backend::Kernel kernel_;
    std::string condition_;
    std::optional<std::string> quick_form_;
    /// The debugger would make up the upper half of these variables. The list is missing before the first test.
    std::optional<std::vector<std::string>> halved_;
};

}  // namespace gpudap::gpu
