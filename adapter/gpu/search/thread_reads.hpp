// Reads from many threads that stand at a breakpoint, each as one batch. All throw Error.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "debugger/debugger.hpp"
#include "gpu/search/candidate_filter.hpp"
#include "gpu/threads/waiting_threads.hpp"

namespace gpudap::gpu {

/// The answers to the commands in each thread's innermost frame. Quickest with the threads in order.
Task<std::vector<std::vector<link::Reply>>> read_in_each(debugger::Debugger& debugger, backend::Kernel kernel,
                                                         Threads threads, std::vector<mi::Command> commands);

Task<std::vector<debugger::TestResult>> test_each(debugger::Debugger& debugger, backend::Kernel kernel, Threads threads,
                                                  std::string condition);

/// Nothing for what is no integer.
Task<std::vector<std::optional<IntegerType>>> read_types(debugger::Debugger& debugger, backend::GpuThread thread,
                                                         std::vector<std::string> names);
Task<std::vector<CandidateFilter::Reading>> read_samples(debugger::Debugger& debugger, backend::Kernel kernel,
                                                         Threads threads, std::vector<std::string> names);

/// One line for each thread.
Task<std::string> fill_in_each(debugger::Debugger& debugger, backend::Kernel kernel, Threads threads,
                               std::vector<debugger::LogPiece> message);

/// The integer or the pointer that the debugger's text for a value starts with.
std::optional<Wide> whole_number_in(const std::string& text);

}  // namespace gpudap::gpu
