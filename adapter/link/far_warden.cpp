#include "link/far_warden.hpp"

#include <fmt/format.h>

#include <random>

#include "base/shell.hpp"
#include "mi/commands.hpp"

namespace gpudap::link {
namespace {

// Its arguments are the debugger, the debugger's parent, the mark, and the quarters of a second that the debugger has
// to end by itself. In a container the parent is 0, and cannot be watched, so an alert stands in for its end. Later
// rounds catch what forked meanwhile.
constexpr const char* warden_script =
    R"(waits=true; trap waits=false USR1; )"
    R"(while $waits && [ -e /proc/$1 ] && [ -e /proc/$2 -o $2 = 0 ]; do sleep 0.25; done; )"
    R"(kill -TERM $1; kill -CONT $1; left=$4; )"
    R"(while [ -e /proc/$1 -a $left -gt 0 ]; do sleep 0.25; left=$((left - 1)); done; )"
    R"(for round in 1 2 3; do for file in $(grep -ls GPU_DAP_RUN=$3 /proc/[0-9]*/environ); do )"
    R"(file=${file#/proc/}; kill -KILL ${file%/*}; done; done)";

}  // namespace

std::string new_run_mark() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

std::string start_far_warden(const std::string& mark, bool attaches) {
    return fmt::format(
        "setsid /bin/sh -c {0} gpu-warden $$ $PPID {1} {2} </dev/null >/dev/null 2>&1 & "
        "export GPU_DAP_WARDEN=$! GPU_DAP_RUN={1}; ",
        shell_quote(warden_script), mark, attaches ? 40 : 4);
}

std::string alert_far_warden(const std::string& mark) {
    return fmt::format(R"(for file in $(grep -ls GPU_DAP_RUN={} /proc/[0-9]*/environ); do )"
                       R"(kill -USR1 $(tr '\0' '\n' <$file | sed -n s/^GPU_DAP_WARDEN=//p) && break; done)",
                       mark);
}

mi::Command dismiss_far_warden() {
    return mi::commands::console("shell kill $GPU_DAP_WARDEN 2>/dev/null");
}

}  // namespace gpudap::link
