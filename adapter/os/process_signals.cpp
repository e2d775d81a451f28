#include "os/process_signals.hpp"

#include <fmt/format.h>
#include <sys/syscall.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "mi/text.hpp"
#include "os/process_tree.hpp"

namespace gpudap::os {
namespace {

std::optional<std::uint64_t> field_of(std::string_view status, std::string_view name, int base) {
    const std::size_t label = status.find(fmt::format("\n{}:", name));
    if (label == std::string_view::npos) return std::nullopt;
    const std::string_view rest = status.substr(label + name.size() + 2);
    return mi::to_number<std::uint64_t>(mi::trim(rest.substr(0, rest.find('\n'))), base);
}

std::string read_status(const std::string& folder) {
    std::string status;
    std::getline(std::ifstream(folder + "/status"), status, '\0');
    return status;
}

bool is_blocked(pid_t process, int signal) {
    return signals_of(process).value_or(ProcessSignals()).blocked.has(signal);
}

bool is_main_thread_in_sigwait(pid_t process) {
    int call = -1;
    std::ifstream(fmt::format("/proc/{}/syscall", process)) >> call;
    return call == SYS_rt_sigtimedwait;
}

}  // namespace

std::optional<ProcessSignals> parse_process_signals(std::string_view status) {
    if (!field_of(status, "SigCgt", 16)) return std::nullopt;
    const auto set = [status](std::string_view name) { return SignalSet{field_of(status, name, 16).value_or(0)}; };
    return ProcessSignals{set("SigBlk"), set("SigIgn"), set("SigCgt"), set("ShdPnd"),
                          static_cast<pid_t>(field_of(status, "TracerPid", 10).value_or(0))};
}

std::optional<ProcessSignals> signals_of(pid_t process) {
    return parse_process_signals(read_status(fmt::format("/proc/{}", process)));
}

bool is_pending_in_a_thread(pid_t process, int signal) {
    std::error_code error;
    for (std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", process), error), end;
         !error && thread != end; thread.increment(error)) {
        if (SignalSet{field_of(read_status(thread->path()), "SigPnd", 16).value_or(0)}.has(signal)) return true;
    }
    return false;
}

bool is_traced_from_under(pid_t process, pid_t ancestor) {
    pid_t tracer = signals_of(process).value_or(ProcessSignals()).tracer;
    while (tracer > 0 && tracer != ancestor) tracer = status_of(tracer).parent;
    return tracer > 0;
}

bool is_held_by_tracer(pid_t process) {
    return read_status(fmt::format("/proc/{}", process)).find("\nState:\tt") != std::string::npos;
}

// A program that takes a signal in either way must block it in every thread, so the main thread tells. While a thread
// is inside `sigwait` its mask shows the signal as open, and it may leave the call between our two looks.
bool may_take_unseen_by_tracer(pid_t process, int signal) {
    return is_blocked(process, signal) || is_main_thread_in_sigwait(process) || is_blocked(process, signal);
}

}  // namespace gpudap::os
