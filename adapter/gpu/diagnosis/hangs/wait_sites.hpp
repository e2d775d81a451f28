#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "debugger/debugger.hpp"
#include "gpu/diagnosis/hangs/polling_loops.hpp"
#include "gpu/diagnosis/hangs/wait.hpp"

namespace gpudap::gpu {

/// A site is an instruction at which a thread may be waiting. Its expressions are on the thread's present registers,
/// and each is empty if it cannot be had from those.
struct WaitSite {
    WaitKind kind = WaitKind::at_work;
    std::uint64_t address = 0;
    /// The thread waits here only if this holds, or is empty.
    std::string guard;
    /// These are the arguments of the barrier.
    std::vector<std::string> arguments;
    /// This is the memory that a loop reads.
    backend::Access access;
    /// A loop changes these registers while it waits.
    std::vector<std::string> changing_registers;
    /// This is the instruction's innermost line.
    std::optional<mi::SourceLine> source;
};

/// This class reads from the code what a thread at an address may be waiting for.
class WaitSites {
public:
    WaitSites(debugger::Debugger& debugger, backend::GpuThread viewer) : debugger_(debugger), viewer_(viewer) {}

    /// The likeliest comes first. `is_split` says that the warp has lanes at other addresses.
    Task<std::vector<WaitSite>> at(std::uint64_t address, bool is_split);
    /// This finds a waiting loop around an instruction, which for a caller is its call.
    Task<std::optional<WaitSite>> loop_at(std::uint64_t address);

    /// This is an address whose code the debugger could not read.
    std::optional<std::uint64_t> unread_address() const { return unread_address_; }
    /// Without a function's whole code, a loop that waits cannot be told from one that works.
    bool has_read_all_loops() const { return has_read_all_loops_; }

private:
    Task<std::optional<mi::SourceLine>> line_of(const debugger::CodePaths& code, std::uint64_t address);

    debugger::Debugger& debugger_;
    backend::GpuThread viewer_;
    std::map<std::pair<std::uint64_t, bool>, std::vector<WaitSite>> sites_;
    /// The key is a loop's first address and its size.
    std::map<std::pair<std::uint64_t, std::size_t>, std::optional<WaitingLoop>> loops_;
    std::optional<std::uint64_t> unread_address_;
    bool has_read_all_loops_ = true;
};

}  // namespace gpudap::gpu
