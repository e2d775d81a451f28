#include "gpu/diagnosis/hangs/wait_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "gpu/threads/geometry.hpp"
#include "gpu/views/outline.hpp"

namespace gpudap::gpu {
namespace {

constexpr std::size_t most_examples = 3;

class Explainer {
public:
    Explainer(const backend::Backend& backend, const KernelResidency& residency, const std::vector<WaitingRun>& own,
              const std::vector<WaitingRun>& all)
        : backend_(backend),
          residency_(residency),
          kernel_(residency.kernel),
          own_(own),
          all_(all),
          first_(own.front()) {}

    std::string explain() const {
        switch (first_.wait.kind) {
            case WaitKind::endless_loop:
                return "Nothing in this loop can end it. If it should poll memory, the compiler has taken the read "
                       "out: make that volatile or atomic.";
            case WaitKind::poll: return polled_values() + absent_blocks();
            case WaitKind::phase_barrier: return phase_barrier() + exited_threads();
            case WaitKind::warp_mask: return warp_mask();
            case WaitKind::block_barrier: return block_barrier();
            case WaitKind::cluster_barrier:
                return "A cluster's barrier needs every thread of the cluster." + others_in_grid();
            case WaitKind::grid_barrier:
                return "A grid's barrier needs every thread of the grid." + others_in_grid() + absent_blocks();
            case WaitKind::branch_end: return "They go on when the other lanes of their warp have left their branch.";
            case WaitKind::at_work: break;
        }
        return {};
    }

private:
    std::string first_block() const { return "block " + mi::to_string(first_.run.first.block); }

    /// This lists the chosen threads of the first block by their lines, as in "thread 0 (at a.cu:7)".
    std::string threads_by_line(const std::function<bool(const Wait&, std::uint64_t)>& is_chosen) const {
        std::map<std::string, IndexSet> by_line;
        for (const auto& [run, wait] : all_) {
            const std::uint64_t first = flatten(run.first.thread, kernel_.block_dim);
            for (std::uint64_t thread = first; run.first.block == first_.run.first.block && thread < first + run.count;
                 ++thread) {
                if (is_chosen(wait, thread))
                    by_line[run.source ? " (at " + to_string(CodePlace{run.source}) + ")" : ""].add(thread);
            }
        }
        std::vector<std::string> parts;
        for (const auto& [line, threads] : by_line) {
            if (parts.size() <= most_examples)
                parts.push_back(parts.size() < most_examples ? threads.describe("thread", kernel_.block_dim) + line
                                                             : "more");
        }
        return fmt::to_string(fmt::join(parts, " and "));
    }

    std::string block_barrier() const {
        const Wait& own = first_.wait;
        const auto is_here = [&own](const Wait& wait) {
            return wait.kind == own.kind && wait.barrier_number == own.barrier_number;
        };
        const std::string others =
            threads_by_line([&](const Wait& wait, std::uint64_t /*thread*/) { return !is_here(wait); });
        const std::string name = own.barrier_number.value_or(0) == 0
                                     ? "The block's barrier"
                                     : fmt::format("Barrier {}", own.barrier_number.value_or(0));
        if (own.expected_threads == 0)
            return fmt::format("{} needs all of the block. In {} it lacks {}.", name, first_block(), others);
        std::uint64_t here = 0;
        for (const auto& [run, wait] : all_)
            here += run.first.block == first_.run.first.block && is_here(wait) ? run.count : 0;
        return fmt::format(
            "{} needs {}, and in {} {} wait there. {}{}", name, count_of(own.expected_threads, "thread"), first_block(),
            here, others.empty() ? "No other thread is left to come." : "Only " + others + " could still come.",
            exited_threads());
    }

    std::string warp_mask() const {
        const std::uint64_t mask = first_.wait.mask.value_or(UINT64_MAX);
        const std::uint64_t warp = warp_of(first_.run.first.thread, kernel_);
        const std::string others = threads_by_line([&](const Wait& wait, std::uint64_t thread) {
            const bool is_here = wait.kind == WaitKind::warp_mask && wait.mask == first_.wait.mask &&
                                 wait.placement.users_line == first_.wait.placement.users_line;
            return thread / kernel_.warp_size == warp && (mask >> (thread % kernel_.warp_size) & 1) != 0 && !is_here;
        });
        const std::string needs = first_.wait.mask ? fmt::format("They need the lanes in the mask {:#x}.", mask)
                                                   : "They need the lanes in their mask.";
        return others.empty() ? needs : fmt::format("{} In {} that lacks {}.", needs, first_block(), others);
    }

    static std::string address_of(const Wait& wait) {
        return fmt::format("{:#x}{}", wait.address.value_or(0), wait.is_in_shared ? " in shared memory" : "");
    }

    std::string polled_values() const {
        std::vector<std::string> parts;
        for (const auto& [run, wait] : own_) {
            if (!wait.address || wait.witness != run.first) continue;
            const std::string what = fmt::format(" reads {}{}", address_of(wait),
                                                 wait.value ? fmt::format(", which holds {}", *wait.value) : "");
            const bool is_new =
                std::ranges::none_of(parts, [&what](const std::string& part) { return part.ends_with(what); });
            if (is_new && parts.size() < most_examples) parts.push_back(debugger::describe_position(run.first) + what);
        }
        const std::string opening = "The loop ends only when something else writes what it reads";
        return parts.empty() ? opening + "." : fmt::format("{}: {}.", opening, fmt::join(parts, "; "));
    }

    std::string phase_barrier() const {
        const Wait& wait = first_.wait;
        if (!wait.address) return "They wait for a barrier in memory to complete its phase.";
        const std::string barrier = "The mbarrier at " + address_of(wait);
        if (!wait.value) return barrier + " has not completed its phase. Its counts cannot be read.";
        const backend::PhaseState state = backend_.instructions().read_phase(*wait.value);
        if (state.expected_arrivals == 0)
            return fmt::format("{} has not been initialised in {}.", barrier, first_block());
        std::string text =
            fmt::format("{} expects {}, and in {} it lacks {}.", barrier, count_of(state.expected_arrivals, "arrival"),
                        first_block(), state.missing_arrivals == 0 ? "none" : std::to_string(state.missing_arrivals));
        if (state.missing_bytes > 0)
            text += fmt::format(" Copies still owe it {}.",
                                count_of(static_cast<std::uint64_t>(state.missing_bytes), "byte"));
        if (state.missing_bytes < 0)
            text += fmt::format(" Copies have brought {} more than were announced.",
                                count_of(static_cast<std::uint64_t>(-state.missing_bytes), "byte"));
        if (state.missing_arrivals == state.expected_arrivals)
            text += fmt::format(" Nothing has arrived in its present phase, whose parity is {}.", state.parity);
        const std::string others = threads_by_line([&wait](const Wait& other, std::uint64_t /*thread*/) {
            return other.kind != wait.kind || other.address != wait.address;
        });
        return text + (others.empty() ? " No other thread of the block is left to arrive."
                                      : " Of the block, only " + others + " could still arrive.");
    }

    std::string exited_threads() const {
        IndexSet resident;
        for (const auto& [run, wait] : all_) {
            if (run.first.block == first_.run.first.block)
                resident.add(flatten(run.first.thread, kernel_.block_dim), flatten(run.last.thread, kernel_.block_dim));
        }
        const IndexSet exited = missing_from(resident, volume(kernel_.block_dim));
        if (exited.empty()) return {};
        return fmt::format(" Its {} {} exited.", exited.describe("thread", kernel_.block_dim),
                           exited.size() == 1 ? "has" : "have");
    }

    std::string others_in_grid() const {
        IndexSet blocks;
        for (const auto& [run, wait] : all_) {
            if (wait.kind != first_.wait.kind) blocks.add(flatten(run.first.block, kernel_.grid_dim));
        }
        return blocks.empty()
                   ? ""
                   : fmt::format(" Threads of {} are elsewhere.", blocks.describe("block", kernel_.grid_dim));
    }

    /// Blocks start in order, so one that comes before a resident block has run.
    std::string absent_blocks() const {
        if (first_.wait.is_in_shared) return exited_threads();
        const std::uint64_t started = residency_.resident_blocks.ranges().back().last + 1;
        const IndexSet exited = missing_from(residency_.resident_blocks, started);
        IndexSet later;
        if (started < volume(kernel_.grid_dim)) later.add(started, volume(kernel_.grid_dim) - 1);
        std::string text;
        if (!exited.empty())
            text += fmt::format(" The grid's {} {} exited.", exited.describe("block", kernel_.grid_dim),
                                exited.size() == 1 ? "has" : "have");
        if (!later.empty())
            text += fmt::format(" The grid's {} {} exited, or cannot start until another block ends.",
                                later.describe("block", kernel_.grid_dim), later.size() == 1 ? "has" : "have");
        return text;
    }

    static IndexSet missing_from(const IndexSet& present, std::uint64_t count) {
        IndexSet missing;
        std::uint64_t next = 0;
        for (const IndexSet::Range& range : present.ranges()) {
            if (range.first > next) missing.add(next, range.first - 1);
            next = range.last + 1;
        }
        if (next < count) missing.add(next, count - 1);
        return missing;
    }

    const backend::Backend& backend_;
    const KernelResidency& residency_;
    const backend::Kernel& kernel_;
    const std::vector<WaitingRun>& own_;
    const std::vector<WaitingRun>& all_;
    /// The examples come from this run's block.
    const WaitingRun& first_;
};

}  // namespace

std::string explain_wait(const backend::Backend& backend, const KernelResidency& residency,
                         const std::vector<WaitingRun>& own, const std::vector<WaitingRun>& all) {
    return Explainer(backend, residency, own, all).explain();
}

std::string headline_of(const std::vector<WaitGroup>& groups) {
    constexpr std::array<std::string_view, 9> deeds{"",
                                                    "loop for ever",
                                                    "poll memory",
                                                    "wait at an mbarrier",
                                                    "wait for other lanes of their warp",
                                                    "wait at a barrier for others of their block",
                                                    "wait at a cluster's barrier",
                                                    "wait at a grid's barrier",
                                                    ""};
    const WaitGroup& first =
        *std::ranges::find_if(groups, [](const WaitGroup& group) { return group.kind != WaitKind::at_work; });
    const CodePlace& place = first.threads.place;
    return fmt::format("In {}, threads {}{}.", first.kernel.name, deeds.at(static_cast<std::size_t>(first.kind)),
                       place.source ? ", at " + to_string(place) : "");
}

std::string describe(const WaitGroup& group) {
    std::string_view label = "Waiting at";
    if (group.kind == WaitKind::at_work) label = "At work, at";
    if (group.kind == WaitKind::poll) label = "Polling at";
    if (group.kind == WaitKind::endless_loop) label = "Looping at";
    const Outline outline = outline_of(group.threads, group.kernel);
    return fmt::format("{} {}: {}.{}{}", label, outline.name, outline.value, group.explanation.empty() ? "" : "\n  ",
                       group.explanation);
}

}  // namespace gpudap::gpu
