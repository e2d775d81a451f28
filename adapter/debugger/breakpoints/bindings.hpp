#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backend/interfaces/locations.hpp"
#include "debugger/breakpoints/breakpoint_spec.hpp"
#include "debugger/breakpoints/breakpoint_status.hpp"
#include "debugger/breakpoints/condition.hpp"
#include "link/channel.hpp"
#include "mi/breakpoint.hpp"

namespace gpudap::debugger {

inline constexpr std::string_view debugger_not_started = "The debugger has not started yet.";

/// A binding is one of the user's breakpoints, as one debugger holds it in one run.
struct Binding {
    BreakpointSpec spec;
    BreakpointStatus status;
    /// There is no number if the debugger refused the breakpoint.
    std::optional<mi::BreakpointNumber> number;
    /// This is the condition of the spec, unless the console has changed it.
    Condition condition;
    /// These are the debugger's words, if it rejected the condition outright.
    std::string condition_error;
    /// Some debuggers keep a breakpoint pending while its condition fits no code that has loaded, and only say this.
    std::string why_kept_pending;
    /// This is the line or the function as the debugger was given it.
    backend::BreakpointPlace debuggers_place;
    /// These are as the debugger holds them, and so include those that are disabled for a gate.
    std::vector<mi::BreakpointLocation> locations;
    /// A place in one of these functions is disabled only because a gate stands in for it.
    std::set<std::string> gated_functions;
    /// The user can disable the breakpoint in the console.
    bool is_enabled = true;
    /// The program can halt at these addresses now.
    std::vector<std::uint64_t> addresses;
    std::size_t most_addresses = 0;

    /// The debugger counts hits too, and a rise in its count shows which breakpoints a halt was for.
    std::uint64_t debugger_hits = 0;
    bool newly_hit = false;
    /// The hit condition is tested on this count.
    std::uint64_t hits = 0;

    /// The debugger stalled when it was asked, so the breakpoint is worth setting again.
    bool went_unanswered = false;
    /// The debugger deletes the breakpoint at its first hit, and so must be the one to judge that hit.
    bool is_temporary = false;
    /// The breakpoint was temporary, but the debugger could not judge its hits, so we delete it at its first stop.
    bool ends_at_first_stop = false;
    /// We have disabled the breakpoint for now, unknown to the user.
    bool suspended = false;
    /// A hit has shown that its location on another line is where it belongs.
    bool slide_is_real = false;
    /// None of its present addresses is a GPU's.
    bool is_only_on_host = false;
    /// The debugger would misread the condition on the host, and nobody could tell where its code would load. So the
    /// adapter keeps it until a GPU thread has hit the breakpoint.
    bool is_kept_for_host = false;
    /// The threads that wait now came there while the debugger did not have the condition.
    bool owes_waiting_threads = false;
    /// A data breakpoint's condition names the locals of this function, wherever the data is touched.
    std::string scope;
};

/// A binding is shared because the user may remove it while a search still waits with it.
using SharedBinding = std::shared_ptr<Binding>;

/// One debugger holds these breakpoints for the user, and they end with it.
class Bindings {
public:
    /// The owner keeps the user's breakpoints, which outlive any run.
    class Owner {
    public:
        virtual ~Owner() = default;
        /// The owner hears of each change that `bind` does not itself return.
        virtual void on_binding_changed(const BreakpointStatus& status) = 0;
        /// The owner takes on a breakpoint that the user has made in the console, and gives it an id.
        virtual BreakpointId adopt(const BreakpointSpec& spec, const BreakpointStatus& status) = 0;
        virtual void on_deleted_in_console(const BreakpointStatus& status) = 0;
        /// The user and the debugger may know a file by different paths.
        virtual std::string debugger_path(const std::string& users_path) = 0;
        virtual std::string users_path(const std::string& debugger_path) = 0;
    };

    /// `on_change` runs whenever a binding has come, changed or gone.
    Bindings(link::Channel& channel, const backend::Locations& locations, Owner& owner, Callback on_change)
        : channel_(channel), locations_(locations), owner_(owner), on_change_(std::move(on_change)) {}

    /// From now on breakpoints can be bound. With `searches`, the adapter finds the GPU threads that meet a condition.
    /// With `lists_waiting_threads` it is able to.
    void open(bool lists_waiting_threads, bool searches);
    /// From now on the debugger is told nothing, and new breakpoints stay pending for this reason.
    void close(std::string reason);
    bool is_open() const { return is_open_; }
    const std::string& why_closed() const { return why_closed_; }
    bool has_program_started() const { return program_started_; }
    /// From now on, a breakpoint that is made in the console is the user's, and no longer part of the set-up.
    void adopt_from_console() { adopts_ = true; }

    /// This has the debugger make the breakpoint. A refusal shows in the binding's status.
    Task<SharedBinding> bind(BreakpointSpec spec, BreakpointStatus status);
    void unbind(BreakpointId id);
    Task<std::string> debugger_spelling(std::string users_path);

    void on_program_started() { program_started_ = true; }
    void on_created(const mi::Breakpoint& breakpoint);
    void on_modified(const mi::Breakpoint& breakpoint);
    void on_deleted(mi::BreakpointNumber number);
    /// The user has been shown a stop at this breakpoint.
    void on_stopped_at(mi::BreakpointNumber number);
    void on_notice(std::string_view text);

    /// The result is a copy, which stays valid while the caller waits.
    std::vector<SharedBinding> all() const { return bindings_; }
    const Binding* find(BreakpointId id) const;
    /// The result is null for a breakpoint that the user does not know of.
    const Binding* find(mi::BreakpointNumber number) const { return binding_of(number); }
    /// A hit may already have been on its way when its breakpoint was removed.
    bool was_removed(mi::BreakpointNumber number) const { return removed_.contains(number); }
    /// The debugger names one breakpoint at a halt. This gives that one, and any other that was hit with it.
    std::vector<SharedBinding> take_hits(mi::BreakpointNumber number);

    void explain(Binding& binding, std::string message);
    /// This tells whether the breakpoint may have slid from a kernel's line into a host function, where it would halt.
    bool may_stop_astray(const Binding& binding) const;
    void confirm_slide(Binding& binding, int line);
    /// The debugger will let the next `count` hits pass.
    void ignore_hits(const Binding& binding, std::size_t count);

    /// The GPU hits of a searched breakpoint are judged thread by thread.
    bool is_searched(const Binding& binding) const;
    /// This tells whether the debugger, left to itself, may read the condition on the host otherwise than a watch.
    bool needs_host_form(const Binding& binding) const;
    /// This takes the condition from the debugger if it is searched, or if it needs a form and is known to be on the
    /// host. Otherwise the debugger gets it back.
    void assign_condition(Binding& binding);
    /// The debugger gets back the whole condition, until the breakpoint has a new place.
    void give_back_condition(Binding& binding);
    void use_host_form(Binding& binding, std::uint64_t address, HostForm form);
    /// A hit has shown that a condition which the debugger never checked is not valid there.
    void reject_condition(Binding& binding, std::string error);
    /// From now on, all conditions in kernels are left to the debugger.
    void stop_searching();
    void suspend(Binding& binding, bool suspended);

private:
    Binding* binding_of(mi::BreakpointNumber number) const;
    Task<> make(Binding& binding, BreakpointSpec spec);
    bool is_tested_on_host(const Binding& binding) const;
    void follow_console(Binding& binding);
    void change_condition(Binding& binding, Condition changed);
    std::string why_pending(const Binding& binding, std::optional<int> slid_to) const;
    void disable_stubs(const Binding& binding, const mi::Breakpoint& breakpoint) const;
    void update(Binding& binding, mi::Breakpoint breakpoint) const;
    void try_to_adopt(const mi::Breakpoint& breakpoint);

    link::Channel& channel_;
    const backend::Locations& locations_;
    Owner& owner_;
    Callback on_change_;
    std::vector<SharedBinding> bindings_;
    bool is_open_ = false;
    std::string why_closed_{debugger_not_started};
    bool program_started_ = false;
    bool adopts_ = false;
    bool lists_waiting_threads_ = false;
    bool searches_ = false;
    /// These were made in the console, and are not yet known to be on any line.
    std::set<mi::BreakpointNumber> unplaced_;
    std::set<mi::BreakpointNumber> removed_;
};

}  // namespace gpudap::debugger
