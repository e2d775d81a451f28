#include "session/job/child_watcher.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <sstream>

#include "backend/registry.hpp"
#include "debugger/run/stop.hpp"
#include "os/process_signals.hpp"
#include "os/process_tree.hpp"
#include "os/socket.hpp"
#include "session/job/follower_file.hpp"
#include "session/launch/local_target.hpp"

namespace gpudap::session {
namespace {

/// Each debugger takes some hundred megabytes, and a job that starts processes without end must not take the machine.
constexpr std::size_t most_debuggers = 128;
/// A GPU's driver takes longer than this to start, so no process can use one between two looks.
constexpr std::chrono::milliseconds time_between_scans{200};
/// On a machine with thousands of processes, a look takes long enough to slow the adapter down.
constexpr int least_rest_per_scan_time = 20;

/// A job may run inside another that is being followed, and must then have only the inner follower.
std::string without_followers(const std::string& auditors) {
    std::string kept;
    std::istringstream list(auditors);
    for (std::string each; std::getline(list, each, ':');) {
        if (each.find(follower_name) == std::string::npos) kept += ":" + each;
    }
    return kept;
}

}  // namespace

ChildWatcher::ChildWatcher(EventLoop& loop, debugger::Target& target)
    : loop_(loop), listener_(os::listen_without_file(job_)), watch_(loop, listener_.get()), next_look_(loop) {
    job_.erase(0, 1);
    ::fcntl(listener_.get(), F_SETFL, O_NONBLOCK);
    target.environment["LD_AUDIT"] = follower_path() + without_followers(search_places(target).variable("LD_AUDIT"));
    target.environment[backend::follower::job_variable] = job_;
}

void ChildWatcher::start(Listener listener, std::optional<Program> program) {
    listener_of_events_ = std::move(listener);
    program_ = std::move(program);
    accept_callers();
    if (program_) look_for_unseen_processes();
}

void ChildWatcher::accept_callers() {
    watch_.when_readable([this] { accept_callers(); });
    catch_up();
}

void ChildWatcher::catch_up() {
    for (Descriptor each = os::accept_connection(listener_); each.is_open(); each = os::accept_connection(listener_)) {
        if (os::user_at_other_end(each) == ::geteuid()) hear(callers_.emplace(callers_.end(), loop_, std::move(each)));
    }
}

void ChildWatcher::hear(std::list<Caller>::iterator caller) {
    Message message;
    const ssize_t size = ::recv(caller->connection.get(), &message, sizeof message, MSG_DONTWAIT);
    const bool is_whole = size == sizeof message && !caller->claimed;
    if (is_whole && message.kind == Message::Kind::claim && held_.contains(message.process)) {
        caller->claimed = held_.extract(message.process).mapped();
        caller->claimed->let_in(os::process_at_other_end(caller->connection));
        ::send(caller->connection.get(), "y", 1, MSG_NOSIGNAL);
        caller->watch.when_readable([this, caller] { hear(caller); });
        return;
    }
    if (size < 0 && errno == EAGAIN) {
        caller->watch.when_readable([this, caller] { hear(caller); });
        return;
    }
    Descriptor connection = duplicate(caller->connection.get());
    callers_.erase(caller);
    if (!is_whole) return;

    message.name.back() = '\0';
    const std::string name = message.name.data();
    if (message.kind == Message::Kind::child_killed && !followed_.contains(message.process) &&
        !backend::is_drivers_own_program(name))
        listener_of_events_(whole_session, ChildKilled{{message.process, name}, debugger::signal_name(message.signal)});
    if (message.kind != Message::Kind::needs_driver) return;
    // The sender may be in a container with ids of its own, or a daemon may have started it for the job. But some
    // sandboxes name the asker as the other end of every connection.
    const int sender = os::process_at_other_end(connection);
    if (sender != 0 && sender != ::getpid()) {
        hold(sender, name, std::move(connection));
    } else if (os::is_descendant_of(message.process, ::getpid())) {
        hold(message.process, name, std::move(connection));
    }
}

void ChildWatcher::hold(int process, const std::string& driver, Descriptor connection) {
    const int tracer = os::signals_of(process).value_or(os::ProcessSignals()).tracer;
    const auto is_alive = [](int each) { return os::status_of(each).alive; };
    if (tracer != 0 && followed_.contains(process)) return;
    // The program may call before its debugger's word of it has been read.
    if (tracer != 0 && program_ && program_->id().value_or(process) == process) {
        if (const std::string reason = program_->why_unwatched(); !reason.empty()) report_unwatched(process, reason);
    } else if (tracer != 0 && program_) {
        report_unwatched(process, fmt::format("It is under another debugger or tracer, process {}.", tracer));
    } else if (program_ && std::cmp_greater_equal(std::ranges::count_if(followed_, is_alive), most_debuggers)) {
        report_unwatched(process, fmt::format("{} other processes have debuggers already.", most_debuggers));
    } else {
        held_[process] = std::make_shared<Hold>(std::move(connection));
        followed_.insert(process);
        listener_of_events_(whole_session, ChildHeld{identify_process(process), driver});
    }
}

std::shared_ptr<Hold> ChildWatcher::take(int process) {
    const auto found = held_.extract(process);
    if (!found || !os::status_of(process).alive) return nullptr;
    found.mapped()->let_in(::getpid());
    return found.mapped();
}

void ChildWatcher::let_go(int process) {
    held_.erase(process);
    followed_.erase(process);
}

void ChildWatcher::report_unwatched(int process, const std::string& reason) {
    if (unwatched_.insert(process).second)
        listener_of_events_(whole_session, ProcessUnwatched{identify_process(process), reason});
}

void ChildWatcher::look_for_unseen_processes() {
    const auto start = std::chrono::steady_clock::now();
    const std::optional<int> root = program_ ? program_->id() : std::nullopt;
    std::vector<int> processes = root ? os::descendants_of(*root) : std::vector<int>();
    if (root) processes.push_back(*root);
    for (const int process : processes) {
        const std::string name = os::status_of(process).name;
        if (name == "srun")
            report_unwatched(
                process,
                "Its tasks may run on other nodes. Let srun start triage, as in 'srun gpu-dap triage -- PROGRAM'.");
        if (process == root) continue;
        if (const auto seen = with_follower_.find(process); seen != with_follower_.end() && seen->second == name)
            continue;
        // The process may end in the middle of the read, at which an iterator over the file would throw.
        std::string maps;
        std::getline(std::ifstream(fmt::format("/proc/{}/maps", process)), maps, '\0');
        if (maps.find(follower_name) != std::string::npos) {
            with_follower_[process] = name;
        } else if (backend::vendor_of_driver(maps) != nullptr && !backend::is_drivers_own_program(maps)) {
            report_unwatched(process,
                             "It was started without the job's LD_AUDIT and GPU_DAP_JOB. Pass those on to it.");
        }
    }
    const auto taken = std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
    next_look_.start(std::max(time_between_scans, taken * least_rest_per_scan_time),
                     [this] { look_for_unseen_processes(); });
}

}  // namespace gpudap::session
