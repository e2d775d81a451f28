#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "session/events.hpp"
#include "session/launch/connection.hpp"
#include "session/launch/program_terminal.hpp"
#include "session/process.hpp"
#include "session/secrets/secrets.hpp"

namespace gpudap::session {

struct ClientAbilities {
    bool opens_terminals = false;
    /// If not, a breakpoint that is made in the console stays unknown to the client.
    bool takes_new_breakpoints = true;
};

/// A session is one debugged job: its processes, and the breakpoints, sources and recording that they share. It is the
/// way in for every client, and knows no protocol. Its tasks throw Error, and only those that end or pause a program
/// may be started while another is unfinished.
class Session {
public:
    Session(EventLoop& loop, Listener listener, Connector connector);

    void set_client_abilities(ClientAbilities abilities) { client_ = abilities; }
    Breakpoints& breakpoints() { return breakpoints_; }
    Sources& sources() { return sources_; }
    RunRecorder& recorder() { return recorder_; }
    /// Whatever is made for sharing must mask these. There are none before the launch.
    const Secrets& secrets() const { return secrets_; }

    /// This is null if that process is not, or not yet, under a debugger.
    Debuggee* find_debuggee(ProcessId id);
    /// Where `find_debuggee` gives null, this throws an Error that says why.
    Debuggee& debuggee(ProcessId id);
    /// The first process is the one that was launched, as against those that were added to it.
    ProcessId first_process() const;

    /// `launch` and `start` may come in either order, and whichever comes second starts the program.
    Task<> launch(LaunchConfig config);
    Task<> start();
    /// The job gains a process with a debugger of its own. That runs once the session has been started, and is neither
    /// recorded nor given a terminal.
    Task<ProcessId> add_process(LaunchConfig config, std::string name);
    /// This adds a held child to the job, unless another session has claimed it. A failure is told as an event.
    Task<> follow(ChildHeld child);
    /// This is null unless the program's children are followed.
    ChildWatcher* children();
    /// This is the configuration of the first process, with its defaults applied.
    const LaunchConfig& config() const;
    /// The result is false if no child was running.
    bool pause_children();
    /// This lists the processes that have not ended, in the order in which they joined.
    std::vector<ProcessId> live_processes() const;
    /// The first process is "the program".
    std::string name_of(ProcessId id) const;
    /// This ends all processes, and launches again with this configuration, or else with the last one.
    Task<> restart(std::optional<LaunchConfig> config);
    /// Each program is asked to end, and is ended if it does not.
    void terminate();
    /// The program runs on without its debugger.
    Task<> detach(ProcessId id);
    /// This ends the debuggers, and by default the programs that they started.
    Task<> shut_down(std::optional<bool> ends_programs = std::nullopt);
    /// This gets the debuggers out of whatever command they are busy with.
    void cancel_commands();

    /// The choice holds for later runs too.
    void set_exception_filters(debugger::ExceptionFilters filters);

    void refuse_terminal() { terminal_.stop_waiting(); }
    /// While output is held, a program that prints has to wait.
    void hold_program_output(bool held);

private:
    struct Member {
        /// The process is shared because a disconnect may be ending it while a restart replaces it.
        std::shared_ptr<Process> process;
        std::optional<ProcessEnded> end;
        std::string name = "the program";
    };

    std::shared_ptr<Process> find_process(ProcessId id) const;
    std::vector<std::shared_ptr<Process>> processes() const;
    std::shared_ptr<Process> connect(const LaunchConfig& config);
    Task<> launch_first(LaunchConfig config);
    recording::Recorder* begin_recording(Connection& connection);
    Task<> load(std::shared_ptr<Process> process, recording::Recorder* recorder);
    Task<> start_loaded();
    static Task<> end_one(std::shared_ptr<Process> process, std::optional<bool> ends_program);
    Task<> end_all(std::optional<bool> ends_programs);
    void on_process_event(ProcessId id, const Event& event);
    void on_process_ended(ProcessId id, const ProcessEnded& end);
    void report_end();

    EventLoop& loop_;
    Listener listener_;
    EventSender events_{whole_session, listener_};
    Connector connector_;
    ClientAbilities client_;
    Secrets secrets_;
    RunRecorder recorder_;
    Sources sources_{recorder_};
    Breakpoints breakpoints_{events_, [this] { return processes(); }};
    ProgramTerminal terminal_{loop_, events_};
    /// This is the configuration as the client gave it, before any defaults.
    LaunchConfig last_config_;
    std::map<ProcessId, Member> members_;
    std::int32_t last_process_id_ = 0;
    bool is_started_ = false;
    bool is_shutting_down_ = false;
    bool has_reported_end_ = false;
    debugger::ExceptionFilters exception_filters_;
    TaskScope tasks_;
};

}  // namespace gpudap::session
