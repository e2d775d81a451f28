#include "session/session.hpp"

#include <algorithm>
#include <utility>
#include <variant>

#include "base/error.hpp"
#include "session/job/child_config.hpp"
#include "session/secrets/launch_secrets.hpp"

namespace gpudap::session {

Session::Session(EventLoop& loop, Listener listener, Connector connector)
    : loop_(loop), listener_(std::move(listener)), connector_(std::move(connector)) {}

std::shared_ptr<Process> Session::find_process(ProcessId id) const {
    const auto member = members_.find(id);
    return member != members_.end() ? member->second.process : nullptr;
}

std::vector<std::shared_ptr<Process>> Session::processes() const {
    std::vector<std::shared_ptr<Process>> all;
    all.reserve(members_.size());
    for (const auto& [id, member] : members_) all.push_back(member.process);
    return all;
}

ProcessId Session::first_process() const {
    return members_.empty() ? whole_session : members_.begin()->first;
}

Debuggee* Session::find_debuggee(ProcessId id) {
    const std::shared_ptr<Process> process = find_process(id);
    return process ? process->debuggee() : nullptr;
}

Debuggee& Session::debuggee(ProcessId id) {
    if (Debuggee* const found = find_debuggee(id)) return *found;
    const std::shared_ptr<Process> process = find_process(id);
    const bool is_plain = process && process->connection().plain_run;
    throw Error(ErrorId::wrong_state,
                is_plain ? "The program runs without debugging." : "No program has been launched.");
}

Task<> Session::launch(LaunchConfig config) {
    if (!members_.empty() || is_shutting_down_)
        throw Error(ErrorId::wrong_state, "This session has already launched. Use 'restart' for another run.");
    co_await launch_first(std::move(config));
    co_await start_loaded();
}

std::shared_ptr<Process> Session::connect(const LaunchConfig& config) {
    Connection connection = connector_(loop_, config);
    EventSender events(ProcessId{++last_process_id_},
                       [this](ProcessId id, const Event& event) { on_process_event(id, event); });
    return std::make_shared<Process>(SharedParts{loop_, sources_, recorder_, breakpoints_}, std::move(events),
                                     std::move(connection));
}

Task<> Session::launch_first(LaunchConfig config) {
    last_config_ = config;
    // The first run's recording is kept.
    if (recorder_.has_decided()) config.forbids_recording = true;
    const std::shared_ptr<Process> process = connect(config);
    members_.clear();
    members_[process->id()].process = process;
    Connection& connection = process->connection();
    secrets_ = secrets_of(connection);
    if (connection.config.console != ConsoleKind::debug_console && !connection.recording)
        co_await terminal_.connect(connection.config, process->terminal(), client_.opens_terminals);
    recording::Recorder* const recorder = begin_recording(connection);
    sources_.use(connection);
    co_await load(process, recorder);
}

Task<ProcessId> Session::add_process(LaunchConfig config, std::string name) {
    if (members_.empty() || has_reported_end_ || is_shutting_down_)
        throw Error(ErrorId::wrong_state, "There is no running job to add a process to.");
    config.forbids_recording = true;
    const std::shared_ptr<Process> process = connect(config);
    process->connection().config.console = ConsoleKind::debug_console;
    members_[process->id()] = {.process = process, .name = std::move(name)};
    try {
        co_await load(process, nullptr);
    } catch (const Error&) {
        // The job would otherwise wait for ever for this process to end.
        process->terminate();
        throw;
    }
    co_await start_loaded();
    co_return process->id();
}

Task<> Session::follow(ChildHeld child) {
    const std::shared_ptr<Hold> hold = children() != nullptr ? children()->take(child.process.id) : nullptr;
    if (!hold) co_return;
    try {
        LaunchConfig attach = config_for_child(config(), child, hold);
        co_await add_process(std::move(attach), child.process.name());
    } catch (const Error& error) {
        if (children() != nullptr) children()->let_go(child.process.id);
        if (!is_shutting_down_) events_.send(ProcessUnwatched{child.process, error.what()});
    }
}

ChildWatcher* Session::children() {
    return members_.empty() ? nullptr : members_.begin()->second.process->connection().children.get();
}

const LaunchConfig& Session::config() const {
    return members_.empty() ? last_config_ : members_.begin()->second.process->connection().config;
}

bool Session::pause_children() {
    bool has_paused = false;
    for (const ProcessId id : live_processes()) {
        Debuggee* const child = id != first_process() ? find_debuggee(id) : nullptr;
        if (child == nullptr || !child->is_running()) continue;
        child->pause();
        has_paused = true;
    }
    return has_paused;
}

std::vector<ProcessId> Session::live_processes() const {
    std::vector<ProcessId> live;
    for (const auto& [id, member] : members_) {
        if (!member.end) live.push_back(id);
    }
    return live;
}

std::string Session::name_of(ProcessId id) const {
    return members_.contains(id) ? members_.at(id).name : "";
}

recording::Recorder* Session::begin_recording(Connection& connection) {
    const auto on_failure = [this](const std::string& message) {
        // The client may be in the middle of sending what could not be recorded.
        loop_.post([this, message] { events_.warn(message); });
    };
    try {
        return recorder_.begin(connection.config, connection.description, secrets_, on_failure);
    } catch (const Error&) {
        // Nothing has started, so the client may try again.
        terminal_.disconnect();
        members_.clear();
        throw;
    }
}

Task<> Session::load(std::shared_ptr<Process> process, recording::Recorder* recorder) {
    // A child has the settings of its job, and all has been said of those.
    if (const Connection& connection = process->connection(); !connection.config.target.is_child) {
        events_.notify(connection.description + "\n");
        for (const std::string& warning : connection.config.warnings) events_.warn(warning);
    }
    co_await process->load(recorder);
    set_exception_filters(exception_filters_);
    Debuggee* const debuggee = process->debuggee();
    if (debuggee != nullptr && client_.takes_new_breakpoints) debuggee->debugger().bindings().adopt_from_console();
}

Task<> Session::start() {
    is_started_ = true;
    return start_loaded();
}

Task<> Session::start_loaded() {
    const std::vector<std::shared_ptr<Process>> all = processes();
    for (const std::shared_ptr<Process>& process : all) {
        if (!is_started_ || !process->awaits_start()) continue;
        try {
            co_await process->start();
        } catch (const Error& error) {
            // Editors pay no heed to this failure, and would wait for ever without the events.
            const std::string message = std::string("The program did not start: ") + error.what();
            events_.warn(message);
            on_process_ended(process->id(), {});
            throw Error(ErrorId::launch_failed, message);
        }
    }
}

Task<> Session::restart(std::optional<LaunchConfig> config) {
    if (members_.empty()) throw Error(ErrorId::wrong_state, "No program has been launched.");
    LaunchConfig next = config.value_or(last_config_);
    next.target.attaches = next.target.attaches || last_config_.target.attaches;
    if (recorder_.end()) events_.notify("The recording ends here: it holds one run.\n");
    has_reported_end_ = false;
    events_.send(Restarting{});
    for (auto& [id, member] : members_) {
        member.end = ProcessEnded{};
        if (Debuggee* const debuggee = member.process->debuggee()) debuggee->withdraw();
    }
    co_await end_all(std::nullopt);
    if (is_shutting_down_) throw Error(ErrorId::debugger_gone, "The debug session has ended.");
    terminal_.disconnect();
    breakpoints_.prepare_for_restart();
    try {
        co_await launch_first(std::move(next));
    } catch (const std::exception&) {
        report_end();
        throw;
    }
    co_await start_loaded();
}

void Session::terminate() {
    terminal_.stop_waiting();
    for (const std::shared_ptr<Process>& process : processes()) process->terminate();
    if (members_.empty()) report_end();
}

Task<> Session::detach(ProcessId id) {
    const std::shared_ptr<Process> process = find_process(id);
    if (process) co_await process->end_and_report(false);
}

Task<> Session::end_one(std::shared_ptr<Process> process, std::optional<bool> ends_program) {
    co_await process->end(ends_program);
}

// The children go first and all at once, since the end of the first process's debugger takes them along.
Task<> Session::end_all(std::optional<bool> ends_programs) {
    std::vector<std::shared_ptr<Process>> all = processes();
    std::ranges::reverse(all);
    if (all.size() > 1) ends_programs = ends_programs.value_or(!config().target.attaches);
    for (std::size_t index = 0; index + 1 < all.size(); ++index) tasks_.start(end_one(all[index], ends_programs));
    for (const std::shared_ptr<Process>& process : all) co_await process->end(ends_programs);
}

Task<> Session::shut_down(std::optional<bool> ends_programs) {
    is_shutting_down_ = true;
    events_.send(SearchEnded{});
    terminal_.stop_waiting();
    // VS Code answers every end with a disconnect that spares the program, which is no wish to spare what that has
    // left.
    co_await end_all(has_reported_end_ ? std::nullopt : ends_programs);
    events_.send(ProgramOutputEnded{});
}

void Session::cancel_commands() {
    for (const auto& [id, member] : members_) member.process->cancel_command();
}

void Session::set_exception_filters(debugger::ExceptionFilters filters) {
    exception_filters_ = filters;
    for (const auto& [id, member] : members_) {
        if (Debuggee* const debuggee = member.process->debuggee()) debuggee->debugger().set_exception_filters(filters);
    }
}

void Session::hold_program_output(bool held) {
    for (const auto& [id, member] : members_) member.process->hold_program_output(held);
}

void Session::on_process_event(ProcessId id, const Event& event) {
    const std::shared_ptr<Process> process = find_process(id);
    if (!process || (is_shutting_down_ && std::holds_alternative<SearchProgressed>(event))) return;
    const auto* const output = std::get_if<ProgramOutput>(&event);
    if (output != nullptr && process->connection().config.console != ConsoleKind::debug_console) {
        terminal_.show(output->bytes);
    } else if (const auto* const end = std::get_if<ProcessEnded>(&event)) {
        on_process_ended(id, *end);
    } else {
        listener_(id, event);
    }
}

void Session::on_process_ended(ProcessId id, const ProcessEnded& end) {
    Member& ended = members_.at(id);
    if (ended.end) return;
    ended.end = end;
    listener_(id, end);
    // A job may run thousands of children in turn, and each debugger is large.
    if (id != first_process()) {
        loop_.post([this, id] {
            if (const std::shared_ptr<Process> process = find_process(id)) tasks_.start(end_one(process, true));
        });
    }
    if (std::ranges::all_of(members_, [](const auto& member) { return member.second.end.has_value(); })) report_end();
}

void Session::report_end() {
    if (std::exchange(has_reported_end_, true)) return;
    const std::optional<ProcessEnded> first = members_.empty() ? std::nullopt : members_.begin()->second.end;
    events_.send(SessionEnded{first ? first->exit_code : std::nullopt});
}

}  // namespace gpudap::session
