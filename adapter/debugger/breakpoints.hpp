#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "backend/backend.hpp"
#include "link/channel.hpp"
#include "mi/breakpoint.hpp"

namespace gpudap::debugger {

/// Ours, and never reused. A breakpoint has one before the debugger has given it a number, or if it never does.
enum class BreakpointId : std::int32_t {};

struct FunctionName {
    std::string name;

    bool operator==(const FunctionName&) const = default;
};

struct BreakpointSpec {
    std::variant<mi::SourceLine, FunctionName> place;
    std::string condition;
    /// If set, the breakpoint is not made, and this says why.
    std::string refusal;

    bool operator==(const BreakpointSpec&) const = default;
};

struct BreakpointStatus {
    enum class State : std::uint8_t { pending, bound, failed };

    BreakpointId id{};
    State state = State::pending;
    std::string message;
    std::optional<mi::SourceLine> source;

    bool operator==(const BreakpointStatus&) const = default;
};

/// The user's breakpoints. They can be set before there is a debugger, and go to it when it comes.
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
    };
    using ChangeCallback = std::function<void(const BreakpointStatus&)>;

    /// `on_change` hears of each change that `replace` does not itself return.
    explicit Breakpoints(ChangeCallback on_change) : on_change_(std::move(on_change)) {}

    /// Makes `specs` the whole of a group, such as one file's. Those that are unchanged keep their ids.
    Task<std::vector<BreakpointStatus>> replace(std::string group, std::vector<BreakpointSpec> specs);

    /// `gpu` is null for plain gdb.
    Task<> attach(link::Channel& channel, const backend::GpuBackend* gpu);
    /// From now on nothing runs, and breakpoints stay pending for this reason.
    void detach(std::string reason);

    void on_program_started() { program_started_ = true; }
    void on_modified(const mi::Breakpoint& breakpoint);
    void on_deleted(mi::BreakpointNumber number);

    /// Null for one that the user did not set through us.
    const Entry* find(mi::BreakpointNumber number) const { return entry_of(number); }
    const Entry* find_at(std::uint64_t address) const;
    bool any_in_force() const;

private:
    /// Shared, because the debugger reports on an entry while `replace` waits for it.
    using Entries = std::vector<std::shared_ptr<Entry>>;

    Entry* first_that(const std::function<bool(const Entry&)>& matches) const;
    Entry* entry_of(mi::BreakpointNumber number) const;
    Task<> insert(Entry& entry);
    Task<mi::Breakpoint> set_condition(Entry& entry, mi::BreakpointNumber number);
    void update(Entry& entry, const mi::Breakpoint& breakpoint) const;

    ChangeCallback on_change_;
    link::Channel* channel_ = nullptr;
    const backend::GpuBackend* gpu_ = nullptr;
    std::string why_detached_ = "The debugger has not started yet.";
    bool program_started_ = false;
    std::map<std::string, Entries> groups_;
    std::int32_t last_id_ = 0;
};

}  // namespace gpudap::debugger
