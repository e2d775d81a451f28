#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/index_set.hpp"
#include "gpu/search/probe.hpp"
#include "gpu/search/workshop.hpp"

namespace gpudap::gpu {

/// Feeds one launch's sieve with samples at every halt, and tells the user what its prediction leaves untested.
class Predictor {
public:
    Predictor(Workshop& workshop, std::string condition, backend::Kernel kernel);

    const Sieve& sieve() const { return sieve_; }
    /// Those worth a look, for matches or for samples. Nothing for all.
    std::optional<std::vector<backend::Dim3>> blocks_to_list(const IndexSet& resident) const;
    Task<> sample(const std::vector<ParkedBlock>& parked, const IndexSet& resident);

    void on_tested(const backend::GpuThread& thread);
    /// These blocks' threads have been passed over, unless they were predicted to match.
    void on_passed_over(const IndexSet& blocks);
    void on_refuted();
    /// The line that goes with the launch's first match. Empty for later ones, and if nothing was predicted.
    std::string on_confirmed();
    void on_launch_over();

private:
    Threads choose_samples(const std::vector<ParkedBlock>& parked) const;
    Threads first_candidates(const std::vector<ParkedBlock>& parked) const;
    Task<> learn_from(Threads threads, bool last_wave);
    void tell_if_not_predicting();
    std::string describe_untested() const;

    Workshop& workshop_;
    std::string condition_;
    backend::Kernel kernel_;
    Sieve sieve_;
    /// Flat in the grid.
    IndexSet tested_;
    IndexSet passed_over_;
    bool confirmed_ = false;
};

}  // namespace gpudap::gpu
