#pragma once

#include <string>

#include "backend/interfaces/sanitizer.hpp"
#include "base/files.hpp"
#include "debugger/run/target.hpp"
#include "session/events.hpp"
#include "session/sources/source_paths.hpp"

namespace gpudap::session {

/// A program's run under a sanitizer, which takes the debugger's place.
class SanitizerRun {
public:
    /// Looks for the sanitizer beside `debugger_path` too, and throws Error if there is none.
    SanitizerRun(std::string tool, debugger::Target target, const std::string& debugger_path);

    std::string description() const;
    std::string script() const;
    /// The report is complete only once the program has ended.
    SanitizerFinished read_report(SourcePaths& paths) const;

private:
    std::string tool_;
    debugger::Target target_;
    const backend::Sanitizer& sanitizer_;
    std::string path_;
    PrivateFolder folder_;
};

}  // namespace gpudap::session
