#pragma once

#include <string>
#include <vector>

#include "os/child_process.hpp"

namespace gpudap::test {

/// A debugger with nothing in between. It parses no answer, and only looks for the end of the last.
class RawDebugger {
public:
    /// Returns at the first stop. `place` and `condition` may be empty.
    RawDebugger(const std::string& program, const std::string& arguments, const std::string& place,
                const std::string& condition = "", const std::string& debugger = "cuda-gdb");

    /// In batches small enough for the pipe.
    std::string send(const std::vector<std::string>& commands, const std::string& ending = "\n1^");

private:
    os::ChildProcess process_;
    Descriptor input_;
    Descriptor output_;
};

}  // namespace gpudap::test
