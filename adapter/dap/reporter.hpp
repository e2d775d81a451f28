#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "dap/sanitizer_run.hpp"
#include "debugger/debugger.hpp"
#include "gpu/diagnosis/diagnosis.hpp"
#include "gpu/threads/listed_threads.hpp"
#include "protocol/events.hpp"

namespace gpudap::dap {

class Session;

/// Tells the client what has happened, as DAP events.
class Reporter final : public debugger::Events, public debugger::Breakpoints::Listener {
public:
    explicit Reporter(Session& session) : session_(session) {}

    protocol::Breakpoint describe(const debugger::BreakpointStatus& status) const;
    const protocol::StoppedEvent& last_stop() const { return last_stop_; }
    /// Of the fault or API error that the program is stopped at.
    const std::optional<gpu::Diagnosis>& diagnosis() const { return diagnosis_; }
    /// One sentence, where every client shows it.
    void warn(const std::string& sentence);
    void show_findings(const SanitizerRun& run) { run.report(session_); }
    /// If either changes anything, the client is made to fetch threads, stacks and variables again.
    Task<> move_focus(backend::GpuThread thread);
    Task<> refresh_listed_threads();
    /// Sends `exited` if there is a code, and `terminated` once.
    void end_session(std::optional<int> exit_code = std::nullopt);
    /// Takes back the threads and the stop of a run that another is about to replace.
    void forget_run();

    void on_breakpoint(const debugger::BreakpointStatus& status, debugger::Breakpoints::Change change) override;
    std::string debugger_path(const std::string& users_path) override;
    std::string users_path(const std::string& debugger_path) override;

    Task<> before_report(debugger::Stop& stop) override;
    void on_stopped(const debugger::Stop& stop) override;
    void on_running(bool asked) override;
    Task<> before_exit() override;
    void on_exited(int code, const std::string& signal_name) override;
    void on_host_thread(mi::ThreadId thread, bool started) override;
    void on_program_output(std::string_view bytes) override;
    void on_message(std::string_view text) override;
    void on_debugger_lost(const std::string& reason) override;

private:
    Task<> diagnose(debugger::Stop& stop);
    void announce_thread(protocol::ThreadId thread, bool started);
    void set_focus(const backend::GpuThread* thread);
    /// Tells of the pins and branches that have come or gone, and says whether any has changed.
    bool announce_listed_threads();
    void invalidate();
    void drop_gpu_threads();

    Session& session_;
    protocol::StoppedEvent last_stop_{.thread = protocol::ThreadId{1}};
    bool terminated_ = false;
    gpu::ListedThreads::Entries announced_;
    std::optional<gpu::Diagnosis> diagnosis_;
};

}  // namespace gpudap::dap
