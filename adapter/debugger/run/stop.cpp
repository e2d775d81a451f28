#include "debugger/run/stop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "backend/short_names.hpp"
#include "base/words.hpp"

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
            return is_one_of(stop.signal_name, {"SIGINT", "SIGSTOP", "0"}) ? StopReason::pause : StopReason::exception;
        // A step out of code with no symbols ends with no reason at all.
        default: return live ? StopReason::step : StopReason::pause;
    }
}

std::string describe_fault(const mi::GpuException& fault) {
    std::string text = "GPU fault: " + fault.name;
    if (!fault.function.empty()) text += " in " + backend::short_function_name(fault.function);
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

void Stop::show_signal() {
    reason = StopReason::exception;
    summary = signal.meaning;
    explanation = fmt::format("The program received {} ({}).", signal.name, signal.meaning);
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
    if (raw.frame) {
        stop.function = raw.frame->function;
        stop.line = raw.frame->source;
    }
    stop.signal = {raw.signal_name, raw.signal_meaning};
    if (raw.gpu_exception) {
        stop.summary = raw.gpu_exception->name;
        stop.explanation = describe_fault(*raw.gpu_exception);
    } else if (stop.reason == StopReason::exception) {
        stop.show_signal();
    }
    const std::optional<backend::GpuPlace> place = stops.read_place(results);
    if (place) stop.thread = place->thread;
    if (raw.gpu_exception && !place) {
        stop.is_fault_without_thread = true;
        stop.function = raw.gpu_exception->function;
        stop.line = raw.gpu_exception->source;
        stop.explain("Its warp has exited since, and no GPU thread is left to look at.");
    } else if (const std::string caveat = stops.caveat(raw, live); !caveat.empty()) {
        stop.explain(caveat);
    }
    stop.hits = stops.read_hits(raw);
    // An API error may have come as a hit of a catchpoint.
    if (stop.breakpoint && stops.read_api_error(results, {}))
        stop = {.reason = StopReason::exception, .thread = stop.thread, .summary = "API error"};
    return stop;
}

int signal_number(std::string_view name) {
    const auto* const named = std::ranges::find(signal_names, name);
    if (named != signal_names.end()) return 1 + static_cast<int>(named - signal_names.begin());
    // Real-time signals are spelled as "SIG34".
    return mi::to_number<int>(name.substr(name.starts_with("SIG") ? 3 : 0)).value_or(0);
}

std::string signal_name(int number) {
    const auto index = static_cast<std::size_t>(number - 1);
    return index < signal_names.size() ? std::string(signal_names.at(index)) : "SIG" + std::to_string(number);
}

int exit_code_of(const mi::Stop& stop) {
    constexpr int signal_base = 128;
    return stop.exit_code.value_or(signal_base + signal_number(stop.signal_name));
}

}  // namespace gpudap::debugger
