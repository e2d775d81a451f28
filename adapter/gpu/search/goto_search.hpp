#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gpu/search/moving_trap.hpp"
#include "gpu/search/search_context.hpp"

namespace gpudap::gpu {

/// `gpu goto` follows one thread to a line. Its block waits in the kernel's entry hold. Where there is none, a trap
/// near the entry halts the GPU once per round of blocks. Once the block is resident, there are traps at the line, and
/// at the kernel's exits in case the thread never comes there.
class GotoSearch {
public:
    /// The line is the one that `origin` is at. There is no search if the target is there already, and this throws
    /// Error if the target has passed it.
    static Task<std::optional<GotoSearch>> plan(SearchContext& shared, backend::GpuThread origin,
                                                backend::GpuThread target);

    /// The result is the stop that ends the search, if that is due. `halted` is a thread to show if the target has
    /// gone.
    Task<std::optional<debugger::Stop>> check(debugger::AnyThread halted);
    debugger::HeldBlocks::Wanted blocks_to_hold() const;
    /// Call this once for each resume, when the blocks are held.
    std::set<std::uint64_t> next_traps();
    bool catches_new_blocks() const { return kernel_flow_ != nullptr && !has_started_ && !is_held(); }
    /// This tells whether the breakpoint is on the goal's line.
    bool covers(const debugger::Binding& binding) const;
    /// The text looks like "block (9,0,0) thread (3,0,0) is at reduce.cu:22".
    std::string describe_goal() const;
    /// This is for a target whose block has gone while new blocks were still being caught.
    std::string describe_lost_block() const;

private:
    enum class Standing : std::uint8_t { not_started, on_its_way, arrived, exiting, gone };

    GotoSearch(SearchContext& shared, backend::Kernel kernel, backend::GpuThread target, mi::SourceLine line)
        : shared_(&shared), kernel_(std::move(kernel)), target_(target), line_(std::move(line)) {}

    bool is_held() const { return shared_->debugger.held_blocks().is_held(kernel_.id); }
    Task<Standing> locate();
    Task<bool> has_finished();
    bool is_beyond(const std::vector<mi::Frame>& stack) const;
    std::string describe_passed(std::string_view evidence) const;

    SearchContext* shared_;
    backend::Kernel kernel_;
    backend::GpuThread target_;
    mi::SourceLine line_;
    std::set<std::uint64_t> addresses_;
    const FunctionFlow* kernel_flow_ = nullptr;
    MovingTrap trap_;
    bool has_started_ = false;
};

}  // namespace gpudap::gpu
