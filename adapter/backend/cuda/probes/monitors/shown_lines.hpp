#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "backend/cuda/probes/monitors/value_flow.hpp"
#include "backend/line_doubt.hpp"
#include "mi/frame.hpp"

namespace gpudap::backend::probes {

/// This chooses the line that the user is shown for each instruction of one function. A line that is lost is never
/// guessed for the user: a sure one stands in for it.
class ShownLines {
public:
    ShownLines(const PtxModule& module, const PtxFunction& function, const ValueFlow& flow);

    /// A trap for the instruction gets this location, which may be inside a header.
    std::optional<std::size_t> location_of(std::size_t instruction) const;
    /// This is the innermost line of the user's in that location.
    std::optional<mi::SourceLine> users_line(std::size_t instruction) const;
    /// This is the instruction's own line if that is in Triton's library, and otherwise empty.
    std::string library_line(std::size_t instruction) const;
    LineDoubt doubt_of(std::size_t instruction) const;
    /// Instructions at one line of the user's have the same place, unless that line only stands in for theirs.
    std::uint32_t place_of(std::size_t instruction) const;
    /// The user's frames have the same lines at both instructions, and are as sure.
    bool have_same_stack(std::size_t one, std::size_t other) const;

private:
    struct StandIn {
        std::size_t instruction = 0;
        LineDoubt::Kind kind = LineDoubt::Kind::lost_nearby;
    };
    /// This is an inlined function's name, and the file, line and column of its call.
    using CallSite = std::tuple<std::string_view, int, int, int>;

    std::optional<std::size_t> users_location(std::optional<std::size_t> location) const;
    std::optional<PtxLocation::Trust> trust_of(std::size_t instruction) const;
    /// This is the instruction itself, or for one of Triton's library the user's that has computed its input.
    /// A mere copy is shown where it is used.
    std::size_t origin_of(std::size_t instruction) const;
    std::optional<CallSite> call_site_of(std::size_t instruction) const;
    void find_nearby_lines();
    void find_uses_of_lost_lines();
    void find_shapes_of_lost_lines();
    void find_callers();
    std::string other_lines_of(std::size_t instruction) const;

    const PtxModule& module_;
    const PtxFunction& function_;
    const ValueFlow& flow_;
    std::map<std::size_t, std::size_t> library_inputs_;
    /// Each instruction whose line is lost has one.
    std::map<std::size_t, StandIn> stand_ins_;
    /// Those of them that have the same shape count as one place.
    std::map<std::size_t, std::size_t> shapes_;
    /// Each call site has the user's files and lines that lead to it, each with its first instruction.
    std::map<CallSite, std::map<std::pair<int, int>, std::size_t>> callers_;
};

}  // namespace gpudap::backend::probes
