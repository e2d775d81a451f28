// A cubin has lines only for the instructions that became code. The assembler drops those that it has merged, such as
// two sums of halves, and those that repeat another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "backend/cuda/probes/code/code_stretches.hpp"
#include "backend/cuda/probes/code/lines/line_chain.hpp"

namespace gpudap::backend::probes {

/// This gives the instructions of a cubin's own PTX their lines, from its line table alone.
class CubinLines {
public:
    CubinLines(const Cubin& cubin, const PtxModule& module);

    std::vector<LineChain> lines_of(const PtxFunction& function);
    /// The lines so far need these at the end of their module. `other_names` go into the same section.
    std::string files_and_names(std::string_view other_names) const;

private:
    bool may_start_line(std::size_t instruction) const;
    std::optional<std::size_t> row_at(const Stretch& code) const;
    LineChain line_of_row(std::size_t index);
    LineChain own_line_of(std::size_t instruction);

    const PtxModule& module_;
    std::vector<std::vector<Stretch>> stretches_;
    Cubin::LineTable table_;
    bool has_empty_lines_between_blocks_;
    std::map<std::pair<std::string_view, std::uint64_t>, std::size_t> rows_by_address_;
    /// Each is the file and the line of inlined code, and the line of its call if that is itself inlined.
    std::set<std::tuple<std::size_t, int, int>> inner_calls_;
    std::map<std::string, std::size_t> names_;
    /// The table may spell a call several times, so each is known by its line and those of its callers.
    std::map<std::tuple<std::size_t, int, std::size_t, std::string>, std::size_t> calls_;
};

}  // namespace gpudap::backend::probes
