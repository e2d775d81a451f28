#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "backend/helper/follower/messages.hpp"
#include "base/event_loop.hpp"
#include "debugger/run/target.hpp"
#include "session/events.hpp"
#include "session/job/hold.hpp"

namespace gpudap::session {

/// The watcher hears from the follower in each descendant of a program. It holds those that are about to use a GPU, and
/// tells of those that a signal has ended, and of any that use a GPU unseen.
class ChildWatcher {
public:
    /// This puts the follower into the target's environment, or throws Error.
    ChildWatcher(EventLoop& loop, debugger::Target& target);

    struct Program {
        /// There is no id until the debugger has said that the program has started.
        std::function<std::optional<int>()> id;
        /// This says why the program itself cannot be watched if it uses a GPU, and is empty if it can.
        std::function<std::string()> why_unwatched;
    };
    /// With no `program`, no debugger runs the first process, and it is held like any other.
    void start(Listener listener, std::optional<Program> program);
    /// This tells at once of all that has been sent so far.
    void catch_up();

    /// Another adapter needs this name to claim a held process.
    const std::string& job() const { return job_; }
    /// The caller's debuggers may then attach. The result is null if the process has ended or has been claimed.
    std::shared_ptr<Hold> take(int process);
    /// The process runs on with no debugger, and its end counts as that of any other child.
    void let_go(int process);
    bool has_held_any() const { return !followed_.empty(); }

private:
    using Message = backend::follower::Message;

    struct Caller {
        Caller(EventLoop& loop, Descriptor accepted) : connection(std::move(accepted)), watch(loop, connection.get()) {}
        Descriptor connection;
        Watch watch;
        /// A caller that has claimed a process has the hold on it.
        std::shared_ptr<Hold> claimed;
    };

    void accept_callers();
    void hear(std::list<Caller>::iterator caller);
    void hold(int process, const std::string& driver, Descriptor connection);
    void look_for_unseen_processes();
    void report_unwatched(int process, const std::string& reason);

    EventLoop& loop_;
    std::string job_;
    Descriptor listener_;
    Watch watch_;
    Timer next_look_;
    Listener listener_of_events_;
    std::optional<Program> program_;
    std::list<Caller> callers_;
    std::map<int, std::shared_ptr<Hold>> held_;
    /// These have, or are about to have, debuggers that tell of their ends.
    std::set<int> followed_;
    std::set<int> unwatched_;
    /// This maps each process that has been seen with the follower to the name that it had then.
    std::map<int, std::string> with_follower_;
};

}  // namespace gpudap::session
