#pragma once

#include <string>

#include "base/files.hpp"
#include "debugger/run/target.hpp"

namespace gpudap::dap {

class Session;

/// A program's run under a sanitizer, which takes the debugger's place.
class SanitizerRun {
public:
    /// It looks for the sanitizer beside `debugger_path` too. Throws Error.
    SanitizerRun(std::string tool, debugger::Target target, const std::string& debugger_path);

    std::string description() const;
    std::string script() const;
    /// Tells the client what was found. To be called once the program has ended.
    void report(Session& session) const;

private:
    std::string tool_;
    debugger::Target target_;
    std::string sanitizer_;
    PrivateFolder folder_;
};

}  // namespace gpudap::dap
