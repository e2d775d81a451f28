// These events are all that a session tells its client without being asked.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "debugger/breakpoints/breakpoint_spec.hpp"
#include "debugger/breakpoints/breakpoint_status.hpp"
#include "debugger/run/stop.hpp"
#include "gpu/diagnosis/findings.hpp"
#include "gpu/search/search_context.hpp"
#include "session/job/job_process.hpp"

namespace gpudap::session {

/// A session numbers its processes from 1, and never uses a number twice.
enum class ProcessId : std::int32_t {};
/// An event with this number is about no one process.
inline constexpr ProcessId whole_session{0};

/// This key stands for whichever GPU thread has the focus.
struct GpuFocus {
    bool operator==(const GpuFocus&) const = default;
};

/// This key stands for a pinned thread, or another branch of the focused warp, by its number in `gpu::ListedThreads`.
struct ListedGpuThread {
    int number = 0;

    bool operator==(const ListedGpuThread&) const = default;
};

/// A key names a row of a process's thread list.
using ThreadKey = std::variant<mi::ThreadId, GpuFocus, ListedGpuThread>;

struct Notice {
    std::string text;
};

struct Warning {
    /// This is one or more sentences, with no line ending after the last.
    std::string text;
};

/// The bytes may end in the middle of a character.
struct ProgramOutput {
    std::string_view bytes;
};

struct ProgramOutputEnded {};

struct Stopped {
    debugger::StopReason reason = debugger::StopReason::pause;
    ThreadKey thread = mi::ThreadId{1};
    std::string summary;
    std::string explanation;

    struct Hit {
        debugger::BreakpointId id{};
        debugger::BreakpointSpec spec;
    };
    std::optional<Hit> hit;
};

struct Resumed {
    /// This is false if the client has yet to learn of it, as after a console command.
    bool was_requested = false;
    /// The client should be told if this takes long.
    bool is_timed_step = false;
};

struct ThreadListed {
    ThreadKey thread;
    bool is_listed = true;
};

/// The focus or the pins have changed at a stop, so what was read from GPU threads may be about other ones now.
struct GpuThreadsChanged {};

/// The user has changed the program or a setting from the console, so the values on show may be out of date.
struct ValuesChanged {};

enum class BreakpointChange : std::uint8_t { changed, added, removed };

struct BreakpointChanged {
    debugger::BreakpointStatus status;
    BreakpointChange change = BreakpointChange::changed;
};

struct SearchProgressed {
    gpu::SearchProgress progress;
    std::chrono::steady_clock::time_point time;
};

struct SearchEnded {};

struct SanitizerFinished {
    std::string tool;
    /// Their paths are already spelled as the user has them.
    std::vector<gpu::Finding> findings;
    std::string verdict;
    bool checked_whole_run = false;
};

/// The client should run this command in a terminal, or else call `Session::refuse_terminal`.
struct TerminalWanted {
    bool is_external = false;
    std::string directory;
    std::vector<std::string> command;
};

struct ProcessEnded {
    /// There is no code if the program was killed with its debugger, or runs on without it.
    std::optional<int> exit_code;
    /// This is set if a signal ended the program.
    std::string signal_name;
};

/// A descendant of the program is about to use a GPU, and waits for a debugger. The client must see to one, with
/// `Session::follow`, or with another session.
struct ChildHeld {
    JobProcess process;
    std::string driver;
};

/// A signal has ended a descendant that had no debugger.
struct ChildKilled {
    JobProcess process;
    std::string signal_name;

    /// The first command of a pipeline often ends by SIGPIPE.
    bool is_worth_telling() const { return signal_name != "SIGPIPE"; }
    std::string text() const { return "A signal, " + signal_name + ", has ended " + process.name() + "."; }
};

/// A process of the job uses a GPU, and its faults would not be seen.
struct ProcessUnwatched {
    JobProcess process;
    std::string reason;

    std::string text() const { return "No debugger watches the GPU of " + process.name() + ". " + reason; }
};

/// The last process has ended. The exit code is that of the first.
struct SessionEnded {
    std::optional<int> exit_code;
};

/// All processes are about to be replaced, so nothing that was read from them holds any more.
struct Restarting {};

using Event =
    std::variant<Notice, Warning, ProgramOutput, ProgramOutputEnded, Stopped, Resumed, ThreadListed, GpuThreadsChanged,
                 ValuesChanged, BreakpointChanged, SearchProgressed, SearchEnded, SanitizerFinished, TerminalWanted,
                 ProcessEnded, ChildHeld, ChildKilled, ProcessUnwatched, SessionEnded, Restarting>;

/// A listener is called in the middle of the session's work, so it must not call back into the session.
using Listener = std::function<void(ProcessId, const Event&)>;

/// A sender sends the events of one process, or of the session as a whole.
class EventSender {
public:
    EventSender(ProcessId process, Listener listener) : process_(process), listener_(std::move(listener)) {}

    ProcessId process() const { return process_; }

    void send(const Event& event) const { listener_(process_, event); }
    void warn(std::string text) const { send(Warning{std::move(text)}); }
    void notify(std::string_view text) const {
        if (!text.empty()) send(Notice{std::string(text)});
    }
    /// `signal_name` is set if a signal ended the program.
    void report_exit(int code, const std::string& signal_name) const {
        if (!signal_name.empty()) warn("The program was ended by " + signal_name + ".");
        send(ProcessEnded{code, signal_name});
    }

private:
    ProcessId process_;
    Listener listener_;
};

}  // namespace gpudap::session
