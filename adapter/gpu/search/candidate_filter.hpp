#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/search/solver.hpp"

namespace gpudap::gpu {

/// A filter rules out the threads of one launch that cannot meet a condition. The coordinates do so for certain. Where
/// samples show that the variables are linear in the coordinates, a prediction rules out more.
class CandidateFilter {
public:
    struct Reading {
        Position position{};
        /// Each of `variables()` has an entry, which is missing if it could not be read.
        std::vector<std::optional<Wide>> values;
    };

    CandidateFilter(std::string_view condition, backend::Kernel kernel, backend::SearchMode mode);

    /// This names the variables that are still worth sampling.
    std::vector<std::string> variables() const;
    /// This must be called once, before any reading. Each variable has an entry, which is missing if it is no integer.
    void set_types(const std::vector<std::optional<IntegerType>>& types);
    bool has_types() const { return has_types_; }
    /// The basis holds the positions that have been sampled so far.
    const Basis& basis() const { return basis_; }
    /// `last_round` says that no more blocks are to start.
    void learn(const std::vector<Reading>& readings, bool last_round);
    /// This ends the prediction, because a thread has shown it to be wrong.
    void give_up();

    bool is_predicting() const { return is_predicting_; }
    /// This clause says why there is no prediction. The text is empty if there never was anything to predict.
    const std::string& why_not() const { return why_not_; }

    /// This solver knows only the coordinates, and so is never wrong.
    const Solver& certain() const { return certain_; }
    const Solver& predicted() const { return predicted_; }
    /// This solver predicts too, but does not assume that a variable that is the same in all threads stays as it is.
    const Solver& lasting() const { return lasting_; }
    /// This lists the only blocks where the condition may hold, if they are few.
    const std::optional<std::vector<backend::Dim3>>& few_blocks() const { return few_blocks_; }

private:
    struct Variable {
        std::string name;
        IntegerType type;
        /// The variable has these values at the positions of the basis.
        std::vector<Wide> values;
        Linear function;
    };

    void fit(const std::vector<Reading>& readings);
    void choose_prediction(bool last_round);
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
