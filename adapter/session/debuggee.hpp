#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "debugger/debugger.hpp"
#include "gpu/diagnosis/diagnosis.hpp"
#include "gpu/search/search.hpp"
#include "session/breakpoints/breakpoints.hpp"
#include "session/events.hpp"
#include "session/launch/connection.hpp"
#include "session/printf_notices.hpp"
#include "session/recordings/run_recorder.hpp"
#include "session/second_look.hpp"
#include "session/sources/sources.hpp"
#include "session/threads.hpp"

namespace gpudap::session {

/// All the processes of a session use these parts.
struct SharedParts {
    EventLoop& loop;
    Sources& sources;
    RunRecorder& recorder;
    Breakpoints& breakpoints;
};

/// A debuggee is a process as its debugger shows it. Clients move and inspect the program through it, and it turns what
/// the debugger reports into the session's events.
class Debuggee final : private debugger::Events, private debugger::Bindings::Owner, private gpu::SearchListener {
public:
    Debuggee(SharedParts shared, const EventSender& events, const Connection& connection, link::Channel& channel,
             backend::Backend backend);

    debugger::Debugger& debugger() { return debugger_; }
    Threads& threads() { return threads_; }
    gpu::Search& search() { return search_; }
    Sources& sources() const { return shared_.sources; }
    Breakpoints& breakpoints() const { return shared_.breakpoints; }
    const EventSender& events() const { return events_; }
    const Connection& connection() const { return connection_; }

    bool is_running() { return debugger_.run().is_running(); }
    /// Unless the program is stopped, this throws an Error that says what it is doing.
    void require_stop() { debugger_.run().require_stop(); }
    /// This returns once the debugger may be asked something, which it may not while a halt is being judged.
    Task<> settle() { return debugger_.run().settle(); }
    const Stopped& last_stop() const { return last_stop_; }
    /// There is a diagnosis only while the program is stopped at a fault or an API error, or paused while threads wait.
    const std::optional<gpu::Diagnosis>& diagnosis() const { return diagnosis_; }

    /// The threads that the diagnosis is about are shown at these lines.
    gpu::Placements placements() const { return diagnosis_ ? diagnosis_->placements : gpu::Placements(); }

    /// All threads continue together. Unless `was_requested`, the client is told of that.
    Task<> proceed(bool was_requested = true);
    Task<> step(debugger::MotionKind kind, debugger::AnyThread thread);
    /// A pause that finds the program stopped has got what it wanted. One that finds no program throws Error.
    void pause();
    void pause_search();

    /// This takes back the stop and the threads, before another run takes this one's place.
    void withdraw();

private:
    Task<> before_report(debugger::Stop& stop) override;
    void on_stopped(const debugger::Stop& stop) override;
    void on_running(bool asked) override;
    Task<> before_exit() override;
    void on_exited(int code, const std::string& signal_name) override;
    void on_host_thread(mi::ThreadId thread, bool started) override { events_.send(ThreadListed{thread, started}); }
    void on_program_output(std::string_view bytes) override;
    void on_message(std::string_view text) override { events_.notify(text); }
    void on_debugger_lost(const std::string& reason) override;

    void on_search_output(const std::string& text) override { events_.notify(text); }
    void on_search_progress(const gpu::SearchProgress& progress) override;
    void on_search_over() override { events_.send(SearchEnded{}); }

    void on_binding_changed(const debugger::BreakpointStatus& status) override;
    debugger::BreakpointId adopt(const debugger::BreakpointSpec& spec,
                                 const debugger::BreakpointStatus& status) override;
    void on_deleted_in_console(const debugger::BreakpointStatus& status) override;
    std::string debugger_path(const std::string& path) override { return sources().paths().to_debugger(path); }
    std::string users_path(const std::string& path) override { return sources().paths().to_editor(path); }

    SharedParts shared_;
    const EventSender& events_;
    const Connection& connection_;
    link::Channel& channel_;
    debugger::Debugger debugger_;
    Threads threads_{debugger_, events_};
    gpu::Search search_{debugger_, *this};
    PrintfNotices printf_notices_{debugger_, shared_.sources};
    Stopped last_stop_;
    std::optional<gpu::Diagnosis> diagnosis_;
    SecondLook second_look_{shared_.loop, debugger_.run(), !connection_.recording};
};

}  // namespace gpudap::session
