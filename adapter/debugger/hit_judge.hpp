#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "debugger/breakpoints.hpp"
#include "debugger/stop.hpp"
#include "debugger/values.hpp"

namespace gpudap::debugger {

/// Applies hit counts and log messages, of which the debugger knows nothing.
class HitJudge {
public:
    using Printer = std::function<void(const std::string&)>;

    HitJudge(Breakpoints& breakpoints, Values& values, Printer print)
        : breakpoints_(breakpoints), values_(values), print_(std::move(print)) {}

    /// Counts the hit, prints its log messages, and says whether the program should go on as if nothing had happened.
    /// If not, `stop` is left naming the breakpoint that wants it. To be asked once per stop.
    Task<bool> passes(Stop& stop);

private:
    Task<std::string> fill_in(std::vector<LogPiece> message, Context context);
    void explain_gpu_hits();

    Breakpoints& breakpoints_;
    Values& values_;
    Printer print_;
    bool gpu_hits_explained_ = false;
};

}  // namespace gpudap::debugger
