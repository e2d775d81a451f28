#include "dap/session.hpp"

#include <fmt/format.h>

#include <utility>

namespace gpudap::dap {

Session::Session(EventLoop& loop, Outbox::Sink sink, Connector connector)
    : loop_(loop),
      connector_(std::move(connector)),
      outbox_(std::move(sink), journal_),
      activity_(loop, outbox_, [this] { abort_activity(); }) {}

debugger::Debugger& Session::debugger() {
    if (has_debugger()) return *run_->debugger();
    const bool is_plain = run_ && run_->connection().plain_run;
    throw Error(ErrorId::wrong_state,
                is_plain ? "The program runs without debugging." : "No program has been launched.");
}

gpu::Focus& Session::focus() {
    debugger();
    return *run_->focus();
}

gpu::ListedThreads& Session::listed_threads() {
    debugger();
    return *run_->listed_threads();
}

gpu::Search& Session::search() {
    debugger();
    return *run_->search();
}

debugger::AnyThread Session::current_thread() {
    const debugger::Stop& stop = debugger().run().require_stop();
    const std::optional<backend::GpuThread> gpu_thread = focus().thread();
    return gpu_thread ? debugger::AnyThread(*gpu_thread) : stop.thread;
}

std::optional<debugger::AnyThread> Session::find_thread(protocol::ThreadId id) {
    const std::optional<backend::GpuThread> gpu_thread = focus().thread();
    if (id == gpu_focus_id && gpu_thread) return *gpu_thread;
    if (const auto listed = listed_threads().entries().find(slot_of(id)); listed != listed_threads().entries().end())
        return listed->second.thread;
    const mi::ThreadId host{static_cast<std::int32_t>(id)};
    if (debugger().host_threads().names().contains(host)) return host;
    return std::nullopt;
}

debugger::AnyThread Session::thread(protocol::ThreadId id) {
    if (const std::optional<debugger::AnyThread> found = find_thread(id)) return *found;
    throw Error(ErrorId::stale_handle,
                fmt::format("'threadId' {} is not a thread of this program. Ask for the threads again.",
                            static_cast<std::int32_t>(id)));
}

debugger::Context Session::context(std::optional<protocol::FrameId> frame) {
    const debugger::RunState state = debugger().run().state();
    debugger::Context fallback;
    if (state != debugger::RunState::loaded && state != debugger::RunState::ended) fallback = {current_thread()};
    return frame ? handles_.frames.at(*frame) : fallback;
}

void Session::initialize(const protocol::InitializeArguments& arguments) {
    if (std::exchange(initialized_, true)) throw Error(ErrorId::wrong_state, "'initialize' may be sent only once.");
    client_ = Client(arguments);
    outbox_.send(protocol::InitializedEvent{});
}

Task<> Session::launch(LaunchConfig config) {
    if (run_ || shutting_down_) {
        throw Error(ErrorId::wrong_state, "This session has already launched. Use 'restart' for another run.");
    }
    co_await begin_run(std::move(config));
    co_await start_when_ready();
}

Task<> Session::begin_run(LaunchConfig config) {
    last_config_ = config;
    // The first run's recording is kept.
    if (journal_.has_decided()) config.forbids_recording = true;
    const auto run = std::make_shared<Run>(loop_, connector_(loop_, config), reporter_);
    run_ = run;
    Connection& connection = run->connection();
    if (connection.config.console != ConsoleKind::debug_console && !connection.recording) co_await open_terminal(run);
    recording::Recorder* const recorder = begin_recording(connection);
    sources_.use(connection);
    outbox_.send_message(connection.description + "\n");
    for (const std::string& warning : connection.config.warnings) reporter_.warn(warning);

    search_reporter_.begin_run(connection.recording == nullptr);
    co_await run->load(breakpoints_, search_reporter_, recorder);
    stop_at_api_errors(stops_at_api_errors_);
    if (!client_.ignores_new_breakpoints()) breakpoints_.adopt_from_console();
    ready_ = true;
}

Task<> Session::open_terminal(std::shared_ptr<Run> run) {
    LaunchConfig& config = run->connection().config;
    const ConsoleKind kind = std::exchange(config.console, ConsoleKind::debug_console);
    if (!config.target.is_started_by_us()) co_return;
    if (run->terminal() != nullptr && client_.has_terminal() && !relay_) {
        relay_ = std::make_unique<os::TerminalRelay>(loop_);
        const protocol::RunInTerminalRequest request{kind == ConsoleKind::external_terminal, "gpu-dap",
                                                     config.target.directory, relay_->command()};
        terminal_request_ = outbox_.send_request(encode(request));
        const bool connected = co_await relay_->connected();
        if (!connected) relay_.reset();
    }
    if (relay_ && run->terminal() != nullptr) {
        relay_->serve(run->terminal());
        config.console = kind;
        co_return;
    }
    config.warnings.push_back(
        fmt::format("{}, so the program's output comes here. Give it input with '<' in 'args'.",
                    config.pipe ? "A pipe carries no terminal" : "The editor has opened no terminal"));
}

void Session::on_client_response(const protocol::ClientResponse& response) {
    if (relay_ && response.request_seq == terminal_request_ && !response.success) relay_->give_up();
}

recording::Recorder* Session::begin_recording(Connection& connection) {
    recording::Recorder* recorder = nullptr;
    if (!connection.config.record.empty()) {
        try {
            recorder = &journal_.begin(connection.config, connection.description, [this](const std::string& message) {
                // Not at once: the outbox may be in the middle of sending.
                loop_.post([this, message] { outbox_.send_message(message, "stderr"); });
            });
        } catch (const Error&) {
            // Nothing has started, so the client may try again.
            if (relay_) relay_->serve(nullptr);
            run_.reset();
            throw;
        }
    }
    journal_.drop_backlog();
    return recorder;
}

Task<> Session::finish_configuration() {
    configured_ = true;
    co_await start_when_ready();
}

Task<> Session::start_when_ready() {
    if (!configured_ || !std::exchange(ready_, false)) co_return;
    const std::shared_ptr<Run> run = run_;
    try {
        co_await run->start();
    } catch (const Error& error) {
        // Clients pay no heed to a failed `configurationDone`, and would wait for ever.
        const std::string message = std::string("The program did not start: ") + error.what();
        reporter_.warn(message);
        reporter_.end_session();
        throw Error(ErrorId::launch_failed, message);
    }
}

Task<> Session::restart(std::optional<LaunchConfig> config) {
    if (!run_) throw Error(ErrorId::wrong_state, "No program has been launched.");
    LaunchConfig next = config.value_or(last_config_);
    next.target.attaches = next.target.attaches || last_config_.target.attaches;
    if (journal_.end()) outbox_.send_message("The recording ends here: it holds one run.\n");
    reporter_.forget_run();
    const std::shared_ptr<Run> last = run_;
    co_await last->end(std::nullopt);
    if (shutting_down_) throw Error(ErrorId::debugger_gone, "The debug session has ended.");
    if (relay_) relay_->serve(nullptr);
    breakpoints_.prepare_for_new_run();
    ready_ = false;
    try {
        co_await begin_run(std::move(next));
    } catch (const std::exception&) {
        reporter_.end_session();
        throw;
    }
    co_await start_when_ready();
}

void Session::stop_at_api_errors(bool stops) {
    stops_at_api_errors_ = stops;
    if (has_debugger()) debugger().stop_at_api_errors(stops);
}

void Session::terminate() {
    if (relay_) relay_->give_up();
    if (run_) {
        run_->terminate();
    } else {
        reporter_.end_session();
    }
}

Task<> Session::detach() {
    const std::shared_ptr<Run> run = run_;
    co_await run->end(false);
    reporter_.end_session();
}

void Session::abort_activity() {
    if (is_launch(activity_.command()) || activity_.command() == "restart") {
        terminate();
    } else if (run_) {
        run_->cancel_command();
    }
}

void Session::show_program_output(std::string_view bytes) {
    if (run_->connection().config.console == ConsoleKind::debug_console) {
        outbox_.send_program_output(bytes);
    } else if (relay_) {
        relay_->show(bytes);
    }
}

void Session::hold_program_output(bool held) {
    if (run_) run_->hold_program_output(held);
}

Task<> Session::shut_down(std::optional<bool> ends_program) {
    shutting_down_ = true;
    search_reporter_.begin_run(false);
    if (relay_) relay_->give_up();
    const std::shared_ptr<Run> run = run_;
    if (run) co_await run->end(ends_program);
    breakpoints_.detach("The debug session has ended.");
    outbox_.flush_program_output();
}

}  // namespace gpudap::dap
