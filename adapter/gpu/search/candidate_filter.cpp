#include "gpu/search/candidate_filter.hpp"

#include <algorithm>
#include <utility>

#include "expr/names.hpp"

namespace gpudap::gpu {
namespace {

/// Asking for one block's warps takes a thirtieth of the time for a full GPU's.
constexpr std::size_t most_blocks_singled_out = 8;

}  // namespace

// A solver rules nothing out by a condition that it cannot parse.
CandidateFilter::CandidateFilter(std::string condition, backend::Kernel kernel, backend::SearchMode mode)
    : kernel_(std::move(kernel)),
      condition_(mode == backend::SearchMode::exhaustive && !condition.empty() ? "?" : std::move(condition)),
      by_coordinates_(condition_, kernel_),
      by_formulas_(by_coordinates_),
      few_blocks_(by_coordinates_.blocks(most_blocks_singled_out)) {}

std::vector<std::string> CandidateFilter::variables() const {
    std::vector<std::string> names;
    for (const std::string& name : expr::names_in(condition_)) {
        if (!Solver::knows(name) && std::ranges::count(names, name) == 0) names.push_back(name);
    }
    return names;
}

void CandidateFilter::use_formulas(const std::map<std::string, std::string>& formulas) {
    if (formulas.empty()) return;
    condition_ = expr::with_names_replaced(condition_, formulas);
    by_formulas_ = Solver(condition_, kernel_);
    few_blocks_ = by_formulas_.blocks(most_blocks_singled_out);
}

}  // namespace gpudap::gpu
