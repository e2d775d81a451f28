#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backend/registry.hpp"
#include "debugger/breakpoints/breakpoint_spec.hpp"
#include "debugger/breakpoints/condition.hpp"
#include "link/channel.hpp"
#include "mi/breakpoint.hpp"

namespace gpudap::debugger {

/// Ours, and never reused. A breakpoint has one before the debugger has given it a number, or if it never does.
enum class BreakpointId : std::int32_t {};

struct BreakpointStatus {
    enum class State : std::uint8_t { pending, bound, failed };

    BreakpointId id{};
    State state = State::pending;
    std::string message;
    /// Its file is spelled as the user has it.
    std::optional<mi::SourceLine> source;
    std::optional<std::uint64_t> address;

    bool operator==(const BreakpointStatus&) const = default;
};

/// The user's breakpoints. They can be set before there is a debugger, go to it when it comes, and outlive it.
class Breakpoints {
public:
    struct Entry {
        BreakpointSpec spec;
        BreakpointStatus status;
        std::optional<mi::BreakpointNumber> number;
        /// The debugger's words, if it rejected the condition outright.
        std::string condition_error;
        /// Where it can stop now.
        std::vector<std::uint64_t> addresses;
        /// How often the debugger says that it has been hit, and whether that has risen since the last stop.
        std::uint64_t debugger_hits = 0;
        bool newly_hit = false;
        /// What its hit condition is tested on.
        std::uint64_t hits = 0;
        bool made_in_console = false;
        /// So it is worth setting again.
        bool went_unanswered = false;
        /// The debugger deletes it at its first hit, and so must be the one to judge that.
        bool is_temporary = false;
        /// That of the spec, unless the console has changed it.
        Condition condition;
        /// Disabled for now, unknown to the user.
        bool suspended = false;
        std::size_t most_addresses = 0;
        /// A hit has shown that its location on another line is where it belongs.
        bool slide_is_real = false;
    };
    /// Shared, because the debugger reports on an entry while others wait with it.
    using Entries = std::vector<std::shared_ptr<Entry>>;

    enum class Change : std::uint8_t { changed, added, removed };

    class Listener {
    public:
        virtual ~Listener() = default;
        /// Each change that `replace` does not itself return.
        virtual void on_breakpoint(const BreakpointStatus& status, Change change) = 0;
        /// The user and the debugger may know a file by different paths.
        virtual std::string debugger_path(const std::string& users_path) { return users_path; }
        virtual std::string users_path(const std::string& debugger_path) { return debugger_path; }
    };

    explicit Breakpoints(Listener& listener) : listener_(listener) {}

    static std::string group_of_file(const std::string& users_path) { return "file " + users_path; }
    /// Makes `specs` the whole of a group. Those that are unchanged keep their ids.
    Task<std::vector<BreakpointStatus>> replace(std::string group, std::vector<BreakpointSpec> specs);

    Task<std::string> debugger_spelling(std::string users_path);

    /// With `searches`, the adapter finds the GPU threads that meet a condition.
    Task<> attach(link::Channel& channel, const backend::Locations& locations, bool searches);
    /// From now on nothing runs, and breakpoints stay pending for this reason.
    void detach(std::string reason);
    /// Forgets all that the last debugger said.
    void prepare_for_new_run();

    void on_program_started() { program_started_ = true; }
    /// From now on, one made in the console is the user's, and no longer part of the set-up.
    void adopt_from_console() { adopts_ = true; }
    void on_created(const mi::Breakpoint& breakpoint);
    void on_modified(const mi::Breakpoint& breakpoint);
    void on_deleted(mi::BreakpointNumber number);

    void explain(Entry& entry, std::string message);
    /// Whether it may have slid from a kernel's line into a host function, where it would stop.
    bool may_stop_astray(const Entry& entry) const;
    void confirm_slide(Entry& entry, int line);
    /// The debugger lets its next so many hits pass.
    void ignore_hits(const Entry& entry, std::size_t count);

    /// Null for one that the user does not know of.
    const Entry* find(mi::BreakpointNumber number) const { return entry_of(number); }
    Entries all() const;
    /// A hit may have been on its way by then.
    bool was_removed(mi::BreakpointNumber number) const { return removed_.contains(number); }
    /// The debugger names one breakpoint at a stop. This gives that one, and any other that was hit with it.
    Entries take_hits(mi::BreakpointNumber number);
    /// Whether the debugger may stop at any of them when the user should see no stop.
    bool any_quiet() const;

    /// Whether its hits on the GPU are judged thread by thread.
    bool is_searched(const Entry& entry) const;
    void withhold_condition(Entry& entry, bool withheld);
    /// Leaves all conditions to the debugger from now on.
    void stop_searching();
    void suspend(Entry& entry, bool suspended);

private:
    Entry* first_that(const std::function<bool(const Entry&)>& matches) const;
    Entry* entry_of(mi::BreakpointNumber number) const;
    std::shared_ptr<Entry> new_entry(BreakpointSpec spec);
    Task<> insert(Entry& entry);
    void update(Entry& entry, const mi::Breakpoint& breakpoint) const;
    void try_to_adopt(const mi::Breakpoint& breakpoint);

    Listener& listener_;
    link::Channel* channel_ = nullptr;
    const backend::Locations* locations_ = &backend::host_backend().locations();
    std::string why_detached_ = "The debugger has not started yet.";
    bool program_started_ = false;
    bool adopts_ = false;
    bool searches_ = false;
    std::map<std::string, Entries> groups_;
    /// Made in the console, and not yet known to be on any line.
    std::set<mi::BreakpointNumber> unplaced_;
    std::set<mi::BreakpointNumber> removed_;
    std::int32_t last_id_ = 0;
};

}  // namespace gpudap::debugger
