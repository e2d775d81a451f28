#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "debugger/breakpoints/bindings.hpp"
#include "debugger/probes/probe_queries.hpp"

namespace gpudap::debugger {

/// This tells whether the condition or the log message has `$launch`.
bool needs_launch_number(const Binding& binding);

/// This asks for a probe for each breakpoint that can have one. Where that has loaded, it disables the user's
/// breakpoint and *arms* the probe's gate with a breakpoint of its own. Until then the user's breakpoint halts as ever,
/// so no failure here loses a stop.
class Gates {
public:
    Gates(link::Channel& channel, Bindings& bindings, Symbols& symbols, ProbeQueries& queries)
        : channel_(channel), bindings_(bindings), symbols_(symbols), queries_(queries) {}

    void on_record(const mi::AsyncRecord& record);
    /// This takes the gates from breakpoints that have gone or changed, and asks for the new probes. It works while the
    /// program runs.
    void follow_bindings();
    /// Monitors are asked for along with the probes. Those that have been built stay until none is wanted.
    void ask_for_monitors(std::uint32_t kinds);
    std::size_t monitor_request() const { return monitors_.id; }
    /// This arms the gates of all probes that have loaded. The program must be halted.
    Task<> arm();

    /// The helper halts in this function when probed code has loaded or is about to go.
    bool is_halting_function(const std::string& name) const { return !name.empty() && name == halting_function_; }
    bool owns(mi::BreakpointNumber number) const { return numbers_.contains(number); }
    bool is_armed(std::uint64_t breakpoint_address) const;
    /// The result is the probe whose gate stands in for the breakpoint at this address.
    std::optional<PlacedProbe> armed_probe(const Binding& binding, std::uint64_t address) const;
    /// This clause says why the breakpoint has no probe in a launch, and what would give it one. It is empty if only
    /// the launch's code can be the reason.
    std::string why_unprobed(const Binding& binding) const;

    /// The GPU counts the matches that pass each gate, and the search counts those that it has seen there.
    void count_match(const Binding& binding);
    /// The search has let threads go untested, and has said so.
    void stop_counting(const Binding& binding);
    /// These sentences tell of matches that the GPU has counted and the search has not seen.
    std::string take_missed_matches();

private:
    struct Gate {
        PlacedProbe probe;
        mi::BreakpointNumber number{};
    };
    struct Request {
        SharedBinding binding;
        backend::ProbeRequest asked;
        bool came_after_start = false;
        bool is_withdrawn = false;
        std::string refusal;
        /// The key is the address of the user's breakpoint.
        std::map<std::uint64_t, Gate> gates;
        std::uint64_t matches_on_gpu = 0;
        std::uint64_t matches_seen = 0;
        bool is_counted = true;
    };

    std::optional<backend::ProbeRequest> request_for(const Binding& binding) const;
    Request* find(const Binding& binding) const;
    void post_requests();
    void post_armed_sites();
    void disarm(Request& request, const std::vector<std::uint64_t>& addresses);
    void disarm_all(Request& request);
    void set_locations(const Request& request, bool may_disable);
    Task<> arm_request(std::shared_ptr<Request> request);

    link::Channel& channel_;
    Bindings& bindings_;
    Symbols& symbols_;
    ProbeQueries& queries_;
    std::vector<std::shared_ptr<Request>> requests_;
    backend::ProbeRequest monitors_;
    std::size_t latest_request_ = 0;
    std::string halting_function_;
    /// These are the last of their commands that were posted.
    std::string posted_requests_;
    std::string posted_sites_;
    /// A hit may already have been on its way when its gate was disarmed.
    std::set<mi::BreakpointNumber> numbers_;
};

}  // namespace gpudap::debugger
