#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/task.hpp"
#include "debugger/breakpoints/breakpoint_spec.hpp"
#include "debugger/breakpoints/breakpoint_status.hpp"
#include "session/events.hpp"

namespace gpudap::session {

class Debuggee;
class Process;

/// Clients set breakpoints a group at a time, and each file is a group of its own.
struct BreakpointGroup {
    enum class Kind : std::uint8_t { console_data, data, exceptions, file, functions, instructions };

    Kind kind = Kind::file;
    std::string path;

    auto operator<=>(const BreakpointGroup&) const = default;
};

/// The texts are as the user typed them, and any may be empty.
struct BreakpointOptions {
    std::string condition;
    std::string hit_condition;
    std::string log_message;
};

/// An option that cannot be used becomes the spec's refusal, so that it fails this breakpoint alone.
debugger::BreakpointSpec with_options(debugger::BreakpointSpec spec, const BreakpointOptions& options);

/// These are the breakpoints that the user wants. They can be set before there is a process, and outlive every process.
/// Each debugger holds bindings for them, and nothing here keeps a pointer into one.
class Breakpoints {
public:
    using ProcessList = std::function<std::vector<std::shared_ptr<Process>>()>;

    Breakpoints(const EventSender& events, ProcessList processes) : events_(events), processes_(std::move(processes)) {}

    /// `specs` becomes the whole of the group, in every process. Breakpoints that are unchanged keep their ids.
    Task<std::vector<debugger::BreakpointStatus>> replace(BreakpointGroup group,
                                                          std::vector<debugger::BreakpointSpec> specs);
    std::vector<debugger::BreakpointSpec> specs_of(const BreakpointGroup& group) const;
    /// A new process gets all the breakpoints.
    Task<> bind_in(Debuggee& debuggee);
    /// This fails the breakpoints that name an address, which means nothing in the next run.
    void prepare_for_restart();

    /// An address belongs to the process that the client has read it from, which is the first unless this names
    /// another.
    void take_addresses_from(ProcessId process) { addressed_process_ = process; }
    /// The result says whether any process has had code for the breakpoint.
    bool was_ever_bound(debugger::BreakpointId id) const { return ever_bound_.contains(id); }

    void on_binding_changed(const debugger::BreakpointStatus& status);
    debugger::BreakpointId adopt(const debugger::BreakpointSpec& spec, debugger::BreakpointStatus status);
    void on_deleted_in_console(const debugger::BreakpointStatus& status);

private:
    struct Breakpoint {
        debugger::BreakpointId id{};
        debugger::BreakpointSpec spec;
        bool made_in_console = false;
        ProcessId owner_of_address{};
    };

    std::vector<Debuggee*> debuggees() const;
    std::vector<Breakpoint> all() const;
    Breakpoint new_breakpoint(debugger::BreakpointSpec spec);
    bool is_still_wanted(const Breakpoint& breakpoint, const debugger::BreakpointSpec& spec) const;
    void unbind_unwanted(Debuggee& debuggee) const;
    Task<> bind_if_missing(Debuggee& debuggee, Breakpoint breakpoint);
    Task<> apply(Debuggee& debuggee, std::vector<Breakpoint> group, bool needs_host_thread);
    static Task<> watch_in_running_launch(Debuggee& debuggee, std::vector<Breakpoint> group);
    debugger::BreakpointStatus unbound_status(const Breakpoint& breakpoint) const;
    debugger::BreakpointStatus status_of(const Breakpoint& breakpoint) const;
    debugger::BreakpointStatus with_forecast(debugger::BreakpointStatus status) const;
    void announce(const debugger::BreakpointStatus& status, BreakpointChange change) const;

    const EventSender& events_;
    ProcessList processes_;
    std::map<BreakpointGroup, std::vector<Breakpoint>> groups_;
    std::int32_t last_id_ = 0;
    ProcessId addressed_process_{};
    std::set<debugger::BreakpointId> ever_bound_;
};

}  // namespace gpudap::session
