#include "gpu/search/candidate_filter.hpp"

#include <algorithm>
#include <utility>

namespace gpudap::gpu {
namespace {

/// Asking for one block's warps takes a thirtieth of the time for a full GPU's.
constexpr std::size_t most_blocks_singled_out = 8;

Solver solver_for(std::string_view condition, const backend::Kernel& kernel, backend::SearchMode mode) {
    // A solver rules nothing out by a condition that it cannot parse.
    const bool tests_all = mode == backend::SearchMode::exhaustive && !condition.empty();
    return {tests_all ? "?" : condition, kernel};
}

}  // namespace

CandidateFilter::CandidateFilter(std::string_view condition, backend::Kernel kernel, backend::SearchMode mode)
    : kernel_(std::move(kernel)),
      certain_(solver_for(condition, kernel_, mode)),
      predicted_(certain_),
      lasting_(certain_),
      few_blocks_(certain_.blocks(most_blocks_singled_out)) {
    // Where the coordinates leave one block of several, a prediction would save too little to be worth its risk.
    const bool narrowed = few_blocks_ && few_blocks_->size() < 2 && kernel_.grid_dim != backend::Dim3{1, 1, 1};
    if (mode != backend::SearchMode::predict || narrowed) return;
    for (const std::string& name : certain_.variables()) variables_.push_back({name});
}

std::vector<std::string> CandidateFilter::variables() const {
    std::vector<std::string> names;
    names.reserve(variables_.size());
    for (const Variable& variable : variables_) names.push_back(variable.name);
    return names;
}

void CandidateFilter::set_types(const std::vector<std::optional<IntegerType>>& types) {
    has_types_ = true;
    const std::vector<Variable> all = std::exchange(variables_, {});
    for (std::size_t index = 0; index < all.size(); ++index) {
        if (const std::optional<IntegerType> type = types.at(index)) variables_.push_back({all[index].name, *type});
    }
}

void CandidateFilter::fit(const std::vector<Reading>& readings) {
    for (const Reading& reading : readings) {
        if (!basis_.extend(reading.position)) continue;
        for (std::size_t index = 0; index < variables_.size(); ++index)
            variables_[index].values.push_back(reading.values.at(index).value_or(0));
    }
    std::vector<Variable> all = std::exchange(variables_, {});
    for (std::size_t index = 0; index < all.size(); ++index) {
        Variable& variable = all[index];
        variable.function = basis_.fit(variable.values, variable.type);
        const auto agrees = [&](const Reading& reading) {
            return reading.values.at(index) == variable.function.over({reading.position, reading.position}).low;
        };
        if (std::ranges::all_of(readings, agrees)) {
            variables_.push_back(std::move(variable));
        } else {
            why_not_ = "'" + variable.name + "' is not linear in the coordinates, or changes in a loop";
        }
    }
}

bool CandidateFilter::spans_all_blocks() const {
    const Position sizes = position_of(kernel_.grid_dim, kernel_.block_dim);
    for (std::size_t axis = 0; axis < block_axis_count; ++axis) {
        if (sizes[axis] > 1 && !basis_.spans(axis)) return false;
    }
    return true;
}

void CandidateFilter::choose_prediction(bool last_round) {
    predicted_ = lasting_ = certain_;
    bool has_index = false;
    for (const Variable& variable : variables_) {
        predicted_.assume(variable.name, variable.function);
        if (!variable.function.is_uniform()) lasting_.assume(variable.name, variable.function);
        has_index = has_index || !variable.function.is_uniform();
    }
    // What is true of the blocks so far says nothing of an axis that they do not differ on.
    if (!spans_all_blocks() && !last_round) {
        is_predicting_ = has_index;
        if (!has_index) predicted_ = certain_;
        lasting_ = certain_;
        few_blocks_ = certain_.blocks(most_blocks_singled_out);
        return;
    }
    // If no thread should meet it, the user is after one that breaks the rule, or after a later pass of a loop.
    const auto rules_out_all = [](const Solver& solver) { return solver.blocks(0).has_value(); };
    is_predicting_ = !variables_.empty();
    if (is_predicting_ && rules_out_all(predicted_)) {
        predicted_ = lasting_;
        is_predicting_ = has_index && !rules_out_all(predicted_);
        if (!is_predicting_) why_not_ = "no thread of the grid is predicted to meet it";
    }
    if (!is_predicting_) predicted_ = lasting_ = certain_;
    few_blocks_ = predicted_.blocks(most_blocks_singled_out);
}

void CandidateFilter::learn(const std::vector<Reading>& readings, bool last_round) {
    if (readings.empty()) return;
    fit(readings);
    choose_prediction(last_round);
}

void CandidateFilter::give_up() {
    variables_.clear();
    why_not_ = "it is false in a thread where it was predicted to hold";
    choose_prediction(true);
}

}  // namespace gpudap::gpu
