#pragma once

#include <set>
#include <string>
#include <string_view>

#include "mi/record.hpp"

namespace gpudap::debugger {

/// This gathers what the debugger mentions in passing about the program's processes and libraries.
class ProcessFacts {
public:
    void on_record(const mi::AsyncRecord& record);
    void on_console(std::string_view text);

    /// With `detach-on-fork` off, the debugger has several processes at once.
    bool has_process() const { return !groups_.empty(); }
    /// The debugger has let go of these at their start.
    bool has_started_children() const { return forks_ > (has_driver_ ? 1 : 0); }
    bool has_driver() const { return has_driver_; }
    bool has_python() const { return has_python_; }

private:
    std::set<std::string> groups_;
    int forks_ = 0;
    /// A GPU's driver forks once for its debugger.
    bool has_driver_ = false;
    bool has_python_ = false;
};

}  // namespace gpudap::debugger
