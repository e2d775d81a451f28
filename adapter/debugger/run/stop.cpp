#include "debugger/run/stop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace gpudap::debugger {
namespace {

// The names are in the order of the enum.
constexpr std::array<std::string_view, 6> reason_names{"entry", "breakpoint", "step", "pause", "exception", "goto"};

// These are Linux's signals on x86-64 and Arm, from number 1.
constexpr std::array<std::string_view, 31> signal_names{
    "SIGHUP",  "SIGINT",    "SIGQUIT", "SIGILL",   "SIGTRAP", "SIGABRT", "SIGBUS",  "SIGFPE",
    "SIGKILL", "SIGUSR1",   "SIGSEGV", "SIGUSR2",  "SIGPIPE", "SIGALRM", "SIGTERM", "SIGSTKFLT",
    "SIGCHLD", "SIGCONT",   "SIGSTOP", "SIGTSTP",  "SIGTTIN", "SIGTTOU", "SIGURG",  "SIGXCPU",
    "SIGXFSZ", "SIGVTALRM", "SIGPROF", "SIGWINCH", "SIGIO",   "SIGPWR",  "SIGSYS"};

StopReason reason_of(const mi::Stop& stop, bool live) {
    if (stop.gpu_exception) return StopReason::exception;
    switch (stop.reason) {
        case mi::StopReason::breakpoint:
        case mi::StopReason::caught_event:
        case mi::StopReason::watchpoint: return StopReason::breakpoint;
        case mi::StopReason::signal:
            return stop.signal_name == "SIGINT" || stop.signal_name == "0" ? StopReason::pause : StopReason::exception;
        // A step out of code with no symbols ends with no reason at all.
        default: return live ? StopReason::step : StopReason::pause;
    }
}

std::string describe_fault(const mi::GpuException& fault) {
    std::string text = "GPU fault: " + fault.name;
    if (!fault.function.empty()) text += " in " + fault.function;
    if (fault.source) text += fmt::format(" at {}:{}", fault.source->file, fault.source->line);
    return text + ".";
}

}  // namespace

std::string_view to_string(StopReason reason) {
    return reason_names.at(static_cast<std::size_t>(reason));
}

std::optional<StopReason> parse_stop_reason(std::string_view word) {
    const auto* const found = std::ranges::find(reason_names, word);
    if (found == reason_names.end()) return std::nullopt;
    return static_cast<StopReason>(found - reason_names.begin());
}

void Stop::explain(std::string_view sentences) {
    explanation = std::string(mi::trim(explanation + " " + std::string(sentences)));
}

Stop interpret_stop(const mi::Value& results, const backend::Stops& stops, bool live) {
    const mi::Stop raw = mi::read_stop(results);
    Stop stop{.reason = reason_of(raw, live), .breakpoint = raw.breakpoint, .return_variable = raw.return_variable};
    if (raw.new_value)
        stop.summary = raw.old_value ? "Changed from " + *raw.old_value + " to " + *raw.new_value
                                     : "Accessed, and holds " + *raw.new_value;
    if (raw.thread) stop.thread = *raw.thread;
    if (raw.gpu_exception) {
        stop.summary = raw.gpu_exception->name;
        stop.explanation = describe_fault(*raw.gpu_exception);
    } else if (stop.reason == StopReason::exception) {
        stop.summary = raw.signal_meaning;
        stop.explanation = fmt::format("The program received {} ({}).", raw.signal_name, raw.signal_meaning);
    }
    if (const std::optional<backend::GpuPlace> place = stops.read_place(results)) stop.thread = place->thread;
    if (const std::string caveat = stops.caveat(raw, live); !caveat.empty()) stop.explain(caveat);
    stop.hits = stops.read_hits(raw);
    // An API error may have come as a hit of a catchpoint.
    if (stop.breakpoint && stops.read_api_error(results, {}))
        stop = {.reason = StopReason::exception, .thread = stop.thread, .summary = "API error"};
    return stop;
}

int exit_code_of(const mi::Stop& stop) {
    constexpr int signal_base = 128;
    if (stop.exit_code) return *stop.exit_code;
    const auto* const named = std::ranges::find(signal_names, stop.signal_name);
    if (named != signal_names.end()) return signal_base + 1 + static_cast<int>(named - signal_names.begin());
    // Real-time signals are spelled as "SIG34".
    const std::string_view digits =
        std::string_view(stop.signal_name).substr(stop.signal_name.starts_with("SIG") ? 3 : 0);
    return signal_base + mi::to_number<int>(digits).value_or(0);
}

}  // namespace gpudap::debugger
