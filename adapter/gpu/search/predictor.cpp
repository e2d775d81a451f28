#include "gpu/search/predictor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "gpu/threads/geometry.hpp"

namespace gpudap::gpu {
namespace {

constexpr std::size_t spread_samples = 16;
constexpr std::size_t candidates_sampled = 4;
constexpr std::string_view how_to_test_all = R"("gpuSearch": "exhaustive" tests them all.)";

}  // namespace

Predictor::Predictor(SearchContext& shared, std::string condition, backend::Kernel kernel)
    : shared_(shared),
      condition_(std::move(condition)),
      kernel_(std::move(kernel)),
      filter_(condition_, kernel_, shared.debugger.target().gpu_options.search) {}

std::optional<std::vector<Dim3>> Predictor::blocks_to_list(const IndexSet& resident) const {
    const std::optional<std::vector<Dim3>>& few = filter_.few_blocks();
    if (!few) return std::nullopt;
    std::set<std::uint64_t> chosen;
    for (const Dim3 block : *few) chosen.insert(flatten(block, kernel_.grid_dim));
    if (filter_.is_predicting() && !resident.empty()) {
        const IndexSet::Range newest = resident.ranges().back();
        chosen.insert({resident.ranges().front().first, (newest.first + newest.last) / 2, newest.last});
    }
    std::vector<Dim3> blocks;
    for (const std::uint64_t flat : chosen) {
        if (resident.contains(flat)) blocks.push_back(unflatten(flat, kernel_.grid_dim));
    }
    return blocks;
}

// Some samples are spread evenly. The others make sure that every waiting thread follows linearly from those sampled.
Threads Predictor::choose_samples(const std::vector<WaitingBlock>& waiting) const {
    std::size_t total = 0;
    for (const WaitingBlock& block : waiting) total += count_threads(block);
    const Position sizes = position_of(kernel_.grid_dim, kernel_.block_dim);
    const std::size_t full_basis = 1 + axis_count - static_cast<std::size_t>(std::ranges::count(sizes, 1U));
    const std::size_t spread = std::min(total, spread_samples);

    Basis basis = filter_.basis();
    Threads chosen;
    std::size_t index = 0;
    std::size_t spread_so_far = 0;
    for (const WaitingBlock& block : waiting) {
        for (const backend::GpuThread& thread : threads_of(block, kernel_)) {
            const bool is_due = index++ * (spread - 1) >= spread_so_far * (total - 1);
            const bool is_new = basis.size() < full_basis && basis.extend(position_of(thread.block, thread.thread));
            if (is_due) ++spread_so_far;
            if (is_due || is_new) chosen.push_back(thread);
        }
    }
    return chosen;
}

Threads Predictor::first_candidates(const std::vector<WaitingBlock>& waiting) const {
    Threads found;
    for (const WaitingBlock& block : waiting) {
        if (!filter_.predicted().may_hold_in(block.warps.front().first.block)) continue;
        for (const backend::GpuThread& thread : threads_of(block, kernel_)) {
            if (filter_.predicted().in_thread(thread.block, thread.thread) != Truth::no) found.push_back(thread);
            if (found.size() == candidates_sampled) return found;
        }
    }
    return found;
}

Task<> Predictor::learn_from(Threads threads, bool last_round) {
    const std::vector<CandidateFilter::Reading> readings =
        co_await read_samples(shared_.debugger, kernel_, threads, filter_.variables());
    filter_.learn(readings, last_round);
    for (const backend::GpuThread& thread : threads) on_tested(thread);
}

Task<> Predictor::sample(const std::vector<WaitingBlock>& waiting, const IndexSet& resident) {
    if (waiting.empty() || filter_.variables().empty()) co_return;
    if (!filter_.has_types())
        filter_.set_types(
            co_await read_types(shared_.debugger, waiting.front().warps.front().first, filter_.variables()));
    if (filter_.variables().empty()) co_return;
    const bool last_round = resident.contains(volume(kernel_.grid_dim) - 1);
    co_await learn_from(choose_samples(waiting), last_round);
    if (filter_.is_predicting()) co_await learn_from(first_candidates(waiting), last_round);
    tell_if_not_predicting();
}

void Predictor::on_tested(const backend::GpuThread& thread) {
    if (filter_.is_predicting())
        tested_.add((flatten(thread.block, kernel_.grid_dim) * volume(kernel_.block_dim)) +
                    flatten(thread.thread, kernel_.block_dim));
}

void Predictor::on_passed_over(const IndexSet& blocks) {
    if (!filter_.is_predicting()) return;
    for (const IndexSet::Range& range : blocks.ranges()) passed_over_.add(range.first, range.last);
}

void Predictor::on_refuted() {
    filter_.give_up();
    tell_if_not_predicting();
}

void Predictor::tell_if_not_predicting() {
    if (filter_.is_predicting() || (filter_.why_not().empty() && passed_over_.empty())) return;
    if (passed_over_.empty()) {
        if (tested_.empty())
            shared_.say_once(fmt::format("Testing '{}' thread by thread: {}.", condition_, filter_.why_not()));
        return;
    }
    shared_.say_once(
        fmt::format("The prediction for '{}' failed: {}. From here on it is tested thread by thread. Until now, all "
                    "but {} of {} went untested.",
                    condition_, filter_.why_not(), count_of(tested_.size(), "thread"),
                    std::exchange(passed_over_, {}).describe("block", kernel_.grid_dim)));
}

std::string Predictor::describe_untested() const {
    const std::uint64_t all = volume(kernel_.grid_dim) * volume(kernel_.block_dim);
    return fmt::format("of {}, {} went untested. {}", count_of(all, "thread"), with_commas(all - tested_.size()),
                       how_to_test_all);
}

std::string Predictor::on_confirmed() {
    if (!filter_.is_predicting() || std::exchange(confirmed_, true)) return {};
    return fmt::format("Predicted from samples where '{}' holds, and confirmed it there; {}", condition_,
                       describe_untested());
}

void Predictor::on_launch_over() {
    if (!filter_.is_predicting() || confirmed_) return;
    shared_.say_once(
        fmt::format("In a launch of {}, no thread that was predicted to meet '{}' came to the line and met it; {}",
                    kernel_.name, condition_, describe_untested()));
}

}  // namespace gpudap::gpu
