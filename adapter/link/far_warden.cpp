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

// This is `os::remove_leftover_traps` for x86-64, whose trap is byte 314 in octal. The fifth argument is the program,
// and the sixth a debugger, whose visit frees a halted GPU.
constexpr const char* mending_script =
    R"sh(; p=/proc/$5; for round in 1 2 3 4; do grep -q '^TracerPid:[[:space:]]*0$' $p/status && break; )sh"
    R"sh([ $round = 4 ] && exit; sleep 0.25; done; [ $(uname -m) = x86_64 ] && )sh"
    R"sh(awk '/^[0-9a-f]+-/ { line = $2 == "r-xp" && $6 ~ /^\// ? $0 : "" } )sh"
    R"sh(line && /^Anonymous:/ && $2 { print line }' $p/smaps | while read -r range rights offset device inode path; do )sh"
    R"sh(start=$((0x${range%-*})); file=$p/root$path; [ "$path" = "$(readlink $p/exe)" ] && file=$p/exe; )sh"
    R"sh(dd if=$p/mem bs=4096 skip=$((start / 4096)) count=$(((0x${range#*-} - start) / 4096)) | )sh"
    R"sh(cmp -l - "$file" 0 $((0x$offset)) | )sh"
    R"sh(awk '$1 != last + 1 { if (!other) printf "%s", run; run = other = "" } )sh"
    R"sh({ last = $1; run = run $1 " " $3 "\n"; if ($2 != 314) other = 1 } END { if (!other) printf "%s", run }' | )sh"
    R"sh(while read -r at byte; do printf "\\$byte" | dd of=$p/mem bs=1 seek=$((start + at - 1)) conv=notrunc; done; )sh"
    R"sh(done; [ "${6##*/}" = gdb ] || timeout 120 "$6" --nx --batch -p $5)sh";

}  // namespace

std::string new_run_mark() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

std::string start_far_warden(const std::string& mark, bool attaches, std::optional<int> process) {
    return fmt::format(
        "setsid /bin/sh -c {0} gpu-warden $$ $PPID {1} {2} {3} \"$gpu_dap_debugger\" </dev/null >/dev/null 2>&1 & "
        "export GPU_DAP_WARDEN=$! GPU_DAP_RUN={1}; ",
        shell_quote(std::string(warden_script) + (process ? mending_script : "")), mark, attaches ? 40 : 4,
        process.value_or(0));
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
