#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "gpu/search/candidate_filter.hpp"
#include "gpu/search/match_collector.hpp"
#include "gpu/search/start_order.hpp"
#include "gpu/search/tester.hpp"

namespace gpudap::gpu {

struct ScanScope {
    /// If this is set, only that thread's warp is scanned.
    std::optional<backend::GpuThread> warp;
    std::size_t tests_left = std::numeric_limits<std::size_t>::max();
    /// A fault has halted the warps wherever they were, and those in a probe will never reach its gate.
    bool is_after_fault = false;
};

enum class Coverage : std::uint8_t {
    complete,
    /// The scan has a stop to show, or the scope's tests are used up.
    partial,
    paused,
};

/// A scan goes through the threads of one launch that wait at one address of a breakpoint. It can break off and go on
/// later.
class LaunchScan {
public:
    /// With a probe, the address is that of its gate.
    LaunchScan(SearchContext& shared, SharedBinding binding, backend::Kernel kernel, std::uint64_t address,
               const std::optional<debugger::PlacedProbe>& probe);

    Task<Coverage> scan(ScanScope& scope, Matches& matches);
    /// This tells whether a thread of these blocks may meet the condition, now or at a later pass.
    bool has_hope_in(const IndexSet& blocks) const;

    /// These go by the latest scan, and are false if there was none at this halt.
    bool has_hope_in_resident() const { return resident_ && has_hope_in(*resident_); }
    bool has_hope_in_unstarted() const;
    /// This is false only if the scan has looked at all resident blocks, and found no warp at its address.
    bool may_have_warps_at_trap() const { return !is_at_gate_ && !has_found_nobody_; }
    /// Call this only while blocks are resident.
    Task<std::optional<backend::GpuThread>> any_resident_thread();
    /// The result is the first block that has yet to start and may match, if the launch can be held there.
    Task<std::optional<Dim3>> block_to_hold();

    void on_all_ran();
    void on_stepped(const backend::GpuThread& thread) { tested_warps_.on_stepped(thread); }
    void sum_up() { collector_.sum_up(tested_warps_.has_guessed()); }
    /// The launch has met a trap of this breakpoint, or is to meet one. Until then it may be any other kernel's.
    void on_reached();
    /// Not all blocks were due at the breakpoint if the program was killed, or if the search had ended.
    void on_launch_over(bool were_all_blocks_due);

private:
    struct Candidate {
        backend::GpuThread thread;
        /// This is the index of the thread's warp in the batch.
        std::size_t warp = 0;
        Truth by_formulas = Truth::maybe;
        bool is_certain = false;
    };
    struct Batch {
        TestedWarps::Judged warps;
        std::vector<Candidate> candidates;
    };
    /// A pass records how far one call of `scan` has come.
    struct Pass {
        std::vector<WaitingBlock> blocks;
        std::size_t next_block = 0;
        std::uint64_t threads_left = 0;
        std::size_t tests_since_match = 0;
        bool all_tested = true;
    };

    Task<std::vector<WaitingBlock>> list_waiting();
    Task<> list_resident();
    Task<Pass> survey(const ScanScope& scope);
    StartOrder order() const { return StartOrder::of(shared_.debugger, kernel_); }
    /// Of the blocks from that turn on that may match, this gives the one that starts first.
    std::optional<Dim3> first_hope_from(std::uint64_t turn) const;
    void look_for_unseen_blocks(const IndexSet& turns);
    void note_unseen_blocks(std::uint64_t first, std::uint64_t end);
    void tell_of_unseen_blocks();
    Task<> gather(WaitingBlock block, Batch& batch);
    bool needs_test(const Candidate& candidate) const;
    Task<> judge(Batch batch, ScanScope& scope, Pass& pass);
    void tell_progress(const Pass& pass);

    SearchContext& shared_;
    SharedBinding binding_;
    std::string condition_;
    backend::Kernel kernel_;
    std::uint64_t address_;
    bool is_at_gate_;
    CandidateFilter filter_;
    bool has_sought_formulas_ = false;
    bool has_explained_slowness_ = false;
    bool has_found_nobody_ = false;
    Tester tester_;
    TestedWarps tested_warps_;
    MatchCollector collector_;
    /// The set is missing until it has been read at this halt.
    std::optional<IndexSet> resident_;
    /// No halt has shown the block of this turn or a later one yet.
    std::optional<std::uint64_t> next_turn_;
    /// These might have matched, but no halt has shown them. The user has not been told yet.
    IndexSet unseen_;
    bool is_reached_ = false;
    std::uint64_t threads_tested_ = 0;
};

}  // namespace gpudap::gpu
