#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "gpu/search/code_map.hpp"
#include "gpu/threads/waiting_threads.hpp"

namespace gpudap::gpu {

/// This remembers which warps of one launch have been judged at one address, so that each arrival counts once.
///
/// A warp that was about to run into the breakpoint looks just like one that has, but the next resume does not release
/// it: it halts there again. If the code cannot repeat, that is the same arrival. In a loop, its registers tell.
class TestedWarps {
public:
    enum class Stake : std::uint8_t {
        /// Judging the warp again would only take time.
        none,
        /// The warp would add to a number that is told as approximate.
        tally,
        /// The warp would stop, print or count as a hit twice.
        exact,
    };
    using Judged = std::vector<std::pair<WaitingWarp, Stake>>;

    /// A probe's gate has a loop of its own, which ends before `probe_end` and brings no new arrival.
    TestedWarps(debugger::Debugger& debugger, CodeMap& code, backend::Kernel kernel, std::uint64_t address,
                std::uint64_t probe_end)
        : debugger_(debugger), code_(code), kernel_(std::move(kernel)), address_(address), probe_end_(probe_end) {}

    Task<> note(Judged warps);
    /// This takes out the warps that have been judged, and says whether any of them has stood still through a run.
    Task<bool> remove_judged(std::vector<WaitingWarp>& warps);
    /// After a guess, an arrival may have counted twice.
    bool has_guessed() const { return has_guessed_; }

    void on_all_ran();
    void on_stepped(const backend::GpuThread& thread);

private:
    /// A key is the flat block and the warp's number.
    using Key = std::pair<std::uint64_t, std::uint64_t>;
    struct Record {
        std::vector<std::size_t> lanes;
        Stake stake = Stake::none;
        std::string registers;
        /// The record is known to hold at this halt.
        bool is_current = true;
        int runs_survived = 0;
    };

    Key key_of(const backend::GpuThread& thread) const;
    bool is_known_not_to_repeat() const;
    Task<std::vector<std::string>> read_registers(std::vector<backend::GpuThread> threads);

    debugger::Debugger& debugger_;
    CodeMap& code_;
    backend::Kernel kernel_;
    std::uint64_t address_;
    std::uint64_t probe_end_;
    std::map<Key, Record> records_;
    std::size_t registers_read_ = 0;
    bool has_guessed_ = false;
};

}  // namespace gpudap::gpu
