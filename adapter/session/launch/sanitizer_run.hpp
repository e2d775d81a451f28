#pragma once

#include <string>

#include "base/files.hpp"
#include "debugger/run/target.hpp"
#include "session/events.hpp"
#include "session/sources/source_paths.hpp"

namespace gpudap::session {

/// A program's run under a sanitizer, which takes the debugger's place.
class SanitizerRun {
public:
    /// It looks for the sanitizer beside `debugger_path` too. Throws Error.
    SanitizerRun(std::string tool, debugger::Target target, const std::string& debugger_path);

    std::string description() const;
    std::string script() const;
    /// The report is complete only once the program has ended.
    SanitizerFinished read_report(SourcePaths& paths) const;

private:
    std::string tool_;
    debugger::Target target_;
    std::string sanitizer_;
    PrivateFolder folder_;
};

}  // namespace gpudap::session
