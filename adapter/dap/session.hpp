#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "dap/activity.hpp"
#include "dap/client.hpp"
#include "dap/connection.hpp"
#include "dap/handles.hpp"
#include "dap/journal.hpp"
#include "dap/outbox.hpp"
#include "dap/reporter.hpp"
#include "dap/run.hpp"
#include "dap/search_reporter.hpp"
#include "dap/sources.hpp"
#include "os/terminal_relay.hpp"

namespace gpudap::dap {

/// Holds the parts of one debug session, and starts and ends its runs. Handlers work on the parts.
class Session {
public:
    Session(EventLoop& loop, Outbox::Sink sink, Connector connector);

    const Client& client() const { return client_; }
    Journal& journal() { return journal_; }
    Outbox& outbox() { return outbox_; }
    Reporter& reporter() { return reporter_; }
    Handles& handles() { return handles_; }
    Sources& sources() { return sources_; }
    Activity& activity() { return activity_; }

    debugger::Breakpoints& breakpoints() { return breakpoints_; }
    /// What each watch that acts, and so may do so only once, has answered.
    std::map<std::string, std::string>& spent_watches() { return spent_watches_; }

    bool has_debugger() const { return run_ && run_->debugger() != nullptr; }
    /// These four throw Error if there is none.
    debugger::Debugger& debugger();
    gpu::Focus& focus();
    gpu::ListedThreads& listed_threads();
    gpu::Search& search();
    bool is_replay() const { return run_ && run_->connection().recording; }
    /// The user walks through a recording, whose stops come whatever breakpoints there are.
    bool is_walk() const { return run_ && run_->connection().replay != nullptr; }
    bool takes_snapshots() const { return run_ && run_->connection().takes_snapshots; }
    /// The GPU focus, or else the thread that stopped. Throws Error unless the program is stopped.
    debugger::AnyThread current_thread();
    /// The thread that the client means. Throws Error.
    debugger::AnyThread thread(protocol::ThreadId id);
    std::optional<debugger::AnyThread> find_thread(protocol::ThreadId id);
    /// That frame, or else the innermost of the current thread, or none if there is no program. Throws Error.
    debugger::Context context(std::optional<protocol::FrameId> frame = std::nullopt);

    void initialize(const protocol::InitializeArguments& arguments);
    /// These two come in either order, and the second starts the program.
    Task<> launch(LaunchConfig config);
    Task<> finish_configuration();
    /// With no configuration, it takes the last one.
    Task<> restart(std::optional<LaunchConfig> config);
    void terminate();
    /// In this run and all later ones.
    void stop_at_api_errors(bool stops);
    /// Lets the program run on, and ends the session.
    Task<> detach();
    /// Ends the debugger, and by default any program that it started.
    Task<> shut_down(std::optional<bool> ends_program = std::nullopt);

    void on_client_response(const protocol::ClientResponse& response);
    void show_program_output(std::string_view bytes);
    void hold_program_output(bool held);

private:
    Task<> begin_run(LaunchConfig config);
    Task<> open_terminal(std::shared_ptr<Run> run);
    recording::Recorder* begin_recording(Connection& connection);
    Task<> start_when_ready();
    void abort_activity();

    EventLoop& loop_;
    Connector connector_;
    Client client_;
    Journal journal_;
    Outbox outbox_;
    Reporter reporter_{*this};
    Handles handles_;
    Sources sources_{journal_};
    Activity activity_;
    SearchReporter search_reporter_{loop_, outbox_, client_};
    debugger::Breakpoints breakpoints_{reporter_};
    std::map<std::string, std::string> spent_watches_;

    /// As the client gave it.
    LaunchConfig last_config_;
    std::unique_ptr<os::TerminalRelay> relay_;
    std::int32_t terminal_request_ = 0;
    /// Shared, since a disconnect may be ending it while a restart replaces it.
    std::shared_ptr<Run> run_;

    bool initialized_ = false;
    bool configured_ = false;
    bool stops_at_api_errors_ = false;
    /// A loaded program waits to be started.
    bool ready_ = false;
    bool shutting_down_ = false;
};

}  // namespace gpudap::dap
