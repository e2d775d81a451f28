#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/search/solver.hpp"

namespace gpudap::gpu {

/// Sorts out the threads of one launch that cannot meet a condition: for certain by their coordinates, and as a
/// prediction where samples show that its variables are linear in the coordinates.
class CandidateFilter {
public:
    struct Reading {
        Position position{};
        /// One for each of `variables()`, missing if it could not be read.
        std::vector<std::optional<Wide>> values;
    };

    CandidateFilter(std::string_view condition, backend::Kernel kernel, backend::SearchMode mode);

    /// Those that are still worth sampling.
    std::vector<std::string> variables() const;
    /// One for each of them, missing if it is no integer. Needed once, before any reading.
    void set_types(const std::vector<std::optional<IntegerType>>& types);
    bool has_types() const { return has_types_; }
    /// The positions that have been sampled so far.
    const Basis& basis() const { return basis_; }
    /// `last_wave` says that no more blocks are to start.
    void learn(const std::vector<Reading>& readings, bool last_wave);
    /// A thread has shown the prediction to be wrong.
    void give_up();

    bool is_predicting() const { return is_predicting_; }
    /// If it is not, why not, as a clause. Empty if there never was anything to predict.
    const std::string& why_not() const { return why_not_; }

    /// By coordinates alone, and so never wrong.
    const Solver& certain() const { return certain_; }
    const Solver& predicted() const { return predicted_; }
    /// Like `predicted`, but it does not count on a variable that is the same in all threads to stay as it is.
    const Solver& lasting() const { return lasting_; }
    /// The only blocks where the condition may hold, if they are few.
    const std::optional<std::vector<backend::Dim3>>& few_blocks() const { return few_blocks_; }

private:
    struct Variable {
        std::string name;
        IntegerType type;
        /// At the positions of the basis.
        std::vector<Wide> values;
        Linear function;
    };

    void fit(const std::vector<Reading>& readings);
    void choose_prediction(bool last_wave);
    bool spans_all_blocks() const;

    backend::Kernel kernel_;
    Solver certain_;
    Solver predicted_;
    Solver lasting_;
    std::vector<Variable> variables_;
    Basis basis_;
    std::optional<std::vector<backend::Dim3>> few_blocks_;
    std::string why_not_;
    bool has_types_ = false;
    bool is_predicting_ = false;
};

}  // namespace gpudap::gpu
