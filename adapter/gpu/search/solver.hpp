#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/search/formula.hpp"
#include "gpu/search/linear.hpp"

namespace gpudap::gpu {

/// A solver tells which threads of one launch meet a condition, without asking the debugger. It knows blockIdx,
/// threadIdx, blockDim, gridDim and warpSize, and whatever it is told to assume. All else may be anything.
class Solver {
public:
    Solver(std::string_view condition, const backend::Kernel& kernel);

    /// These are the names in the condition that the solver does not know by itself.
    const std::vector<std::string>& variables() const { return variables_; }
    void assume(const std::string& variable, std::optional<Linear> value);

    Truth in_thread(backend::Dim3 block, backend::Dim3 thread) const;
    bool may_hold_in(backend::Dim3 block) const;
    /// This lists the blocks where the condition may hold, in order. There is no list if they are more than `limit`, or
    /// too hard to find.
    std::optional<std::vector<backend::Dim3>> blocks(std::size_t limit) const;

private:
    Truth over(const Box& box) const;
    bool may_hold(const Box& box, std::size_t& effort_left) const;
    /// The result is false once the search gives up.
    bool collect(const Box& box, std::size_t limit, std::size_t& effort_left, std::vector<backend::Dim3>& found) const;

    Formula formula_;
    Box grid_;
    std::vector<std::string> variables_;
    /// Each of the formula's names has an entry.
    std::vector<std::optional<Linear>> values_;
};

}  // namespace gpudap::gpu
