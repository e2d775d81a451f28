#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "debugger/debugger.hpp"

namespace gpudap::gpu {

/// The GPU threads that are listed beside the focus: those that the user has pinned, and one for each other branch of
/// the focused warp. Each keeps its number for as long as it is listed.
class ListedThreads {
public:
    /// The entries are numbered from 1 up to this.
    static constexpr int most_entries = 31;

    struct Entry {
        backend::GpuThread thread;
        bool pinned = false;
        bool resident = true;
        /// A pin follows its thread into later launches of the kernel of this name.
        std::string kernel_name;
        /// A branch is described by text such as "lanes 1, 3, ..., 31 at reduce.cu:26".
        std::string branch;

        bool operator==(const Entry&) const = default;
    };
    using Entries = std::map<int, Entry>;

    using Warner = std::function<void(const std::string&)>;

    ListedThreads(debugger::Debugger& debugger, Warner warn) : debugger_(debugger), warn_(std::move(warn)) {}

    const Entries& entries() const { return entries_; }
    /// Pinning or unpinning a second time changes nothing. `pin` throws Error if every number is taken by a pin.
    void pin(const backend::GpuThread& thread, const std::string& kernel_name);
    void unpin(const backend::GpuThread& thread);
    void unpin_all();

    /// Looks whether each pin is resident, and finds the branches. What cannot be read is left out, with a warning.
    Task<> refresh(std::optional<backend::GpuThread> focus);
    void clear() { entries_.clear(); }

private:
    Task<> refresh_pins();
    Task<std::vector<Entry>> find_branches(backend::GpuThread focus);
    std::optional<int> free_number() const;

    debugger::Debugger& debugger_;
    Warner warn_;
    Entries entries_;
};

}  // namespace gpudap::gpu
