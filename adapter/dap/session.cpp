#include "dap/session.hpp"

#include <fmt/format.h>

#include <utility>

#include "dap/recorded_stops.hpp"
#include "gpu/host_stops.hpp"
#include "gpu/step_keeper.hpp"

namespace gpudap::dap {

Session::Session(link::EventLoop& loop, Outbox::Sink sink, Connector connector)
    : loop_(loop),
      connector_(std::move(connector)),
      outbox_(std::move(sink), journal_),
      breakpoints_([this](const debugger::BreakpointStatus& status) { reporter_.on_breakpoint_changed(status); }) {}

debugger::Debugger& Session::debugger() {
    if (!debugger_) throw Error(ErrorId::wrong_state, "No program has been launched.");
    return *debugger_;
}

gpu::Focus& Session::focus() {
    debugger();
    return *focus_;
}

debugger::AnyThread Session::current_thread() {
    const debugger::Stop& stop = debugger().run().require_stop();
    const std::optional<backend::GpuThread> gpu_thread = focus().thread();
    return gpu_thread ? debugger::AnyThread(*gpu_thread) : stop.thread;
}

debugger::AnyThread Session::thread(protocol::ThreadId id) {
    const std::optional<backend::GpuThread> gpu_thread = focus().thread();
    if (id == gpu_focus_id && gpu_thread) return *gpu_thread;
    const mi::ThreadId host{static_cast<std::int32_t>(id)};
    if (debugger().stacks().host_threads().contains(host)) return host;
    throw Error(ErrorId::stale_handle,
                fmt::format("'threadId' {} is not a thread of this program. Ask for the threads again.",
                            static_cast<std::int32_t>(id)));
}

void Session::initialize(const protocol::InitializeArguments& arguments) {
    if (std::exchange(initialized_, true)) throw Error(ErrorId::wrong_state, "'initialize' may be sent only once.");
    client_ = Client(arguments);
    outbox_.send(protocol::InitializedEvent{});
}

void Session::open_channel(Connection& connection) {
    std::unique_ptr<link::Link> link = std::move(connection.link);
    if (!connection.config.record.empty()) {
        link::Recorder& recorder =
            journal_.begin(connection.config, connection.description, [this](const std::string& message) {
                // Not at once: the outbox may be in the middle of sending.
                loop_.post([this, message] { outbox_.send_message(message, "stderr"); });
            });
        link = std::make_unique<link::RecordingLink>(std::move(link), recorder);
    }
    journal_.drop_backlog();
    channel_ = std::make_unique<link::Channel>(loop_, std::move(link));
    takes_snapshots_ = connection.takes_snapshots;
    sources_.use(connection.recording);
}

Task<> Session::launch(LaunchConfig config) {
    if (channel_ || shutting_down_) {
        throw Error(ErrorId::wrong_state, "This session has already launched. Start a new one for another run.");
    }
    Connection connection = connector_(loop_, std::move(config));
    open_channel(connection);
    outbox_.send_message(connection.description + "\n");
    for (const std::string& key : connection.config.ignored_keys) {
        outbox_.send_message(fmt::format("The launch key '{}' is not supported, and has no effect.\n", key), "stderr");
    }

    std::unique_ptr<backend::GpuBackend> backend = co_await backend::identify(*channel_);
    debugger_ = std::make_unique<debugger::Debugger>(*channel_, std::move(backend), breakpoints_, reporter_);
    focus_ = std::make_unique<gpu::Focus>(*debugger_);
    if (connection.replay != nullptr) {
        policy_ = std::make_unique<RecordedStopPolicy>(*connection.replay);
    } else {
        policy_ = std::make_unique<gpu::HostStops>(*debugger_, std::make_unique<gpu::StepKeeper>(*debugger_));
    }
    debugger_->run().set_policy(*policy_);

    co_await debugger_->load(connection.config.target);
    ready_ = std::move(connection.config.target);
    co_await start_when_ready();
}

Task<> Session::finish_configuration() {
    configured_ = true;
    co_await start_when_ready();
}

Task<> Session::start_when_ready() {
    if (!configured_ || !ready_) co_return;
    const bool stop_on_entry = ready_->stop_on_entry;
    ready_.reset();
    try {
        co_await debugger_->run().start(stop_on_entry);
    } catch (const Error& error) {
        // Clients pay no heed to a failed `configurationDone`, and would wait for ever.
        const std::string message = std::string("The program did not start: ") + error.what();
        outbox_.send_message(message + "\n", "stderr");
        reporter_.end_session();
        throw Error(ErrorId::launch_failed, message);
    }
}

void Session::hold_program_output(bool held) {
    if (channel_) channel_->hold_program_output(held);
}

Task<> Session::shut_down() {
    shutting_down_ = true;
    if (channel_) co_await channel_->close();
    if (debugger_) debugger_->run().on_debugger_gone();
    outbox_.flush_program_output();
}

}  // namespace gpudap::dap
