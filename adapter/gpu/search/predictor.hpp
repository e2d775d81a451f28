#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/search/search_context.hpp"
#include "gpu/search/thread_reads.hpp"
#include "gpu/threads/index_set.hpp"

namespace gpudap::gpu {

/// A predictor feeds one launch's filter with samples at every halt, and tells the user what the prediction leaves
/// untested.
class Predictor {
public:
    Predictor(SearchContext& shared, std::string condition, backend::Kernel kernel);

    const CandidateFilter& filter() const { return filter_; }
    /// This lists the blocks that may hold matches or useful samples. No list means that all may.
    std::optional<std::vector<backend::Dim3>> blocks_to_list(const IndexSet& resident) const;
    Task<> sample(const std::vector<WaitingBlock>& waiting, const IndexSet& resident);

    void on_tested(const backend::GpuThread& thread);
    /// These blocks' threads have been passed over, unless they were predicted to match.
    void on_passed_over(const IndexSet& blocks);
    void on_refuted();
    /// The result is the line that goes with the launch's first match. The line is empty for later matches, and if
    /// nothing was predicted.
    std::string on_confirmed();
    void on_launch_over();

private:
    Threads choose_samples(const std::vector<WaitingBlock>& waiting) const;
    Threads first_candidates(const std::vector<WaitingBlock>& waiting) const;
    Task<> learn_from(Threads threads, bool last_round);
    void tell_if_not_predicting();
    std::string describe_untested() const;

    SearchContext& shared_;
    std::string condition_;
    backend::Kernel kernel_;
    CandidateFilter filter_;
    /// These sets hold flat indices in the grid.
    IndexSet tested_;
    IndexSet passed_over_;
    bool confirmed_ = false;
};

}  // namespace gpudap::gpu
