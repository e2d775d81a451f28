#pragma once

#include <memory>
#include <optional>

#include "dap/client.hpp"
#include "dap/connection.hpp"
#include "dap/handles.hpp"
#include "dap/journal.hpp"
#include "dap/outbox.hpp"
#include "dap/reporter.hpp"
#include "dap/sources.hpp"
#include "debugger/debugger.hpp"
#include "gpu/focus.hpp"

namespace gpudap::dap {

/// Holds the parts of one debug session, and brings the debugger up and down. Handlers work on the parts.
class Session {
public:
    Session(link::EventLoop& loop, Outbox::Sink sink, Connector connector);

    const Client& client() const { return client_; }
    Journal& journal() { return journal_; }
    Outbox& outbox() { return outbox_; }
    Reporter& reporter() { return reporter_; }
    Handles& handles() { return handles_; }
    Sources& sources() { return sources_; }
    debugger::Breakpoints& breakpoints() { return breakpoints_; }

    bool has_debugger() const { return debugger_ != nullptr; }
    /// Both throw Error before a launch.
    debugger::Debugger& debugger();
    gpu::Focus& focus();
    bool takes_snapshots() const { return takes_snapshots_; }
    /// The GPU focus, or else the thread that stopped. Throws Error unless the program is stopped.
    debugger::AnyThread current_thread();
    /// The thread that the client means. Throws Error.
    debugger::AnyThread thread(protocol::ThreadId id);

    void initialize(const protocol::InitializeArguments& arguments);
    /// These two come in either order, and the second starts the program.
    Task<> launch(LaunchConfig config);
    Task<> finish_configuration();
    void hold_program_output(bool held);
    /// Ends the debugger and the program.
    Task<> shut_down();

private:
    void open_channel(Connection& connection);
    Task<> start_when_ready();

    link::EventLoop& loop_;
    Connector connector_;
    Client client_;
    Journal journal_;
    Outbox outbox_;
    Reporter reporter_{*this};
    Handles handles_;
    Sources sources_;
    debugger::Breakpoints breakpoints_;

    std::unique_ptr<link::Channel> channel_;
    std::unique_ptr<debugger::Debugger> debugger_;
    std::unique_ptr<gpu::Focus> focus_;
    std::unique_ptr<debugger::StopPolicy> policy_;
    bool takes_snapshots_ = false;

    bool initialized_ = false;
    bool configured_ = false;
    bool shutting_down_ = false;
    /// Set while a loaded program waits to be started.
    std::optional<debugger::Target> ready_;
};

}  // namespace gpudap::dap
