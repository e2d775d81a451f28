#pragma once

#include <list>
#include <optional>
#include <string>

#include "gpu/search/breakpoint_search.hpp"
#include "gpu/search/goto_search.hpp"

namespace gpudap::gpu {

/// Finds the GPU threads that conditional breakpoints, hit counts, logpoints and `gpu goto` are about. The debugger
/// halts whenever warps reach such a line, and this judges all that wait there before they are let go. `SearchPolicy`
/// drives it.
class Search {
public:
    Search(debugger::Debugger& debugger, SearchListener& listener) : shared_(debugger, listener) {}

    /// Has the next run go on until `target` is at the line of `origin`, and says until what. Gives nothing if it is
    /// there already. Throws Error.
    Task<std::optional<std::string>> set_goal(backend::GpuThread origin, backend::GpuThread target);
    bool is_active() const;

    /// `stepped` is the thread whose warp alone has moved, or nothing if all may have.
    void on_halt(const debugger::Stop& stop, std::optional<backend::GpuThread> stepped);
    /// Has the contract of `HitJudge::passes`. `stepping` is the GPU thread that the user is stepping, if any.
    Task<bool> passes(debugger::Halt& halt, std::optional<backend::GpuThread> stepping);
    /// Whatever the user has yet to see at this halt.
    Task<std::optional<debugger::Stop>> next_stop();

    /// Judges those that the step may move, as far as that is quick.
    Task<> before_step(backend::GpuThread thread);
    Task<> before_run();
    Task<> before_report(debugger::Stop& stop);
    void on_program_ended();

private:
    void update_searches();
    /// Gives a stop if the user has paused it, or if it has had to give up.
    Task<std::optional<debugger::Stop>> scan(ScanScope scope);
    Task<Coverage> scan_all(ScanScope scope);
    Task<bool> still_waits(Match match);
    Task<bool> passes_in_step(debugger::Stop& stop, backend::GpuThread stepping);
    void tell_of(Match& match, std::string_view when);

    SearchContext shared_;
    /// Logpoints first, so that their lines come before any stop.
    std::list<BreakpointSearch> searches_;
    std::optional<GotoSearch> goto_;
    Matches matches_;
    /// For the next stop that the user sees.
    std::string notes_;

    debugger::AnyThread halted_;
    bool has_faulted_ = false;
    /// The user has not seen this halt, so no plain breakpoint has had its say.
    bool owes_other_breakpoints_ = false;
    /// Since all last ran; missing before the first look.
    std::optional<Coverage> coverage_;
    bool has_stepped_ = false;
};

}  // namespace gpudap::gpu
