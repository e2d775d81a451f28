#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "dap/connection.hpp"
#include "dap/reporter.hpp"
#include "debugger/debugger.hpp"
#include "gpu/search/search.hpp"
#include "gpu/threads/focus.hpp"
#include "gpu/threads/listed_threads.hpp"
#include "recording/recorder.hpp"

namespace gpudap::dap {

/// One run of the program, with its debugger if it has one. A restart makes another.
class Run : public std::enable_shared_from_this<Run> {
public:
    Run(EventLoop& loop, Connection connection, Reporter& reporter);

    Connection& connection() { return connection_; }
    /// Null if the program has none of ours.
    os::Terminal* terminal() const;
    /// All four are null until `load` has come far enough, and always for a run with no debugger.
    debugger::Debugger* debugger() { return debugger_.get(); }
    gpu::Focus* focus() { return focus_.get(); }
    gpu::ListedThreads* listed_threads() { return listed_threads_.get(); }
    gpu::Search* search() { return search_.get(); }

    /// `recorder` is null unless the run is recorded.
    Task<> load(debugger::Breakpoints& breakpoints, gpu::SearchListener& listener, recording::Recorder* recorder);
    Task<> start();
    void hold_program_output(bool held);
    /// Aborts the debugger's current command, or failing that soon stops waiting for it.
    void cancel_command();

    /// Asks the program to end, and ends it if it does not.
    void terminate();
    /// Ends the debugger. By default a program that we attached to runs on, and any other ends.
    Task<> end(std::optional<bool> ends_program);

private:
    /// It does nothing unless the program is stopped.
    void abort_command();
    /// A replay waits on nothing, and so has no deadlines.
    void unless_done_in(std::chrono::seconds patience, Callback callback);
    static Task<> ask_to_end(std::shared_ptr<Run> self);
    static Task<> end_unasked(std::shared_ptr<Run> self);
    Task<> leave_program(bool ends_program);
    Task<> close();

    EventLoop& loop_;
    Connection connection_;
    Reporter& reporter_;
    Timer deadline_;
    std::unique_ptr<link::Channel> channel_;
    std::unique_ptr<debugger::Debugger> debugger_;
    std::unique_ptr<gpu::Focus> focus_;
    std::unique_ptr<gpu::ListedThreads> listed_threads_;
    std::unique_ptr<gpu::Search> search_;
    std::unique_ptr<debugger::StopPolicy> policy_;
    bool started_ = false;
    bool ending_ = false;
    Gate ended_;
};

}  // namespace gpudap::dap
