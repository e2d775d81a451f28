#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpu/search/solver.hpp"

namespace gpudap::gpu {

/// A filter rules out the threads of one launch that cannot meet a condition. The coordinates do so by themselves, and
/// the formulas of variables rule out more.
class CandidateFilter {
public:
    CandidateFilter(std::string condition, backend::Kernel kernel, backend::SearchMode mode);

    /// These are the program's variables whose formulas would help.
    std::vector<std::string> variables() const;
    /// Each formula has the value of its variable in every thread.
    void use_formulas(const std::map<std::string, std::string>& formulas);

    /// This solver knows only the coordinates, so a thread that it admits needs no test.
    const Solver& by_coordinates() const { return by_coordinates_; }
    const Solver& by_formulas() const { return by_formulas_; }
    /// This lists the only blocks where the condition may hold, if they are few.
    const std::optional<std::vector<backend::Dim3>>& few_blocks() const { return few_blocks_; }

private:
    backend::Kernel kernel_;
    std::string condition_;
    Solver by_coordinates_;
    Solver by_formulas_;
    std::optional<std::vector<backend::Dim3>> few_blocks_;
};

}  // namespace gpudap::gpu
