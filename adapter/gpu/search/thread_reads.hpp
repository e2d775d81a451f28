// Each of these functions reads in one batch from many threads that stand at a breakpoint. A thread that cannot be
// selected makes it throw Error.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "debugger/debugger.hpp"
#include "gpu/search/bounds.hpp"
#include "gpu/threads/waiting_threads.hpp"

namespace gpudap::gpu {

/// This runs the commands in each thread's innermost frame. This is quickest with the threads in order.
Task<std::vector<std::vector<link::Reply>>> read_in_each(debugger::Debugger& debugger, backend::Kernel kernel,
                                                         Threads threads, std::vector<mi::Command> commands);

Task<std::vector<debugger::TestResult>> test_each(debugger::Debugger& debugger, backend::Kernel kernel, Threads threads,
                                                  std::string condition);

/// A name that is no integer gets no type.
Task<std::vector<std::optional<IntegerType>>> read_types(debugger::Debugger& debugger, backend::GpuThread thread,
                                                         std::vector<std::string> names);

/// This writes one line for each thread.
Task<std::string> fill_in_each(debugger::Debugger& debugger, backend::Kernel kernel, Threads threads,
                               std::vector<debugger::LogPiece> message);

/// This reads the integer or the pointer that the debugger's text for a value starts with.
std::optional<Wide> whole_number_in(const std::string& text);

}  // namespace gpudap::gpu
