#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "backend/cuda/probes/code/ptx_module.hpp"

namespace gpudap::backend::probes {

/// This is an instruction's own line, and then those of the calls that it was inlined by. It is empty if there is none.
struct LineChain {
    struct Link {
        PtxSourceLine source;
        int column = 0;
        /// This is the label of the inlined function's name. The last link has none.
        std::string function;
        /// This tells a call from others at the same place.
        std::size_t call = 0;

        bool has_place_of(const Link& other) const { return source == other.source && column == other.column; }
    };

    /// A `.loc` names an instruction's own line and that of the innermost call.
    static constexpr std::size_t links_in_one_directive = 2;

    std::vector<Link> links;
    /// The links after so many are guesses.
    std::size_t sure_links = 0;

    bool is_sure() const { return !links.empty() && sure_links == links.size(); }
    /// This gives the `.loc` directives, with those of the calls first. The guesses are marked with `trust`.
    std::string directives(PtxLocation::Trust trust = PtxLocation::Trust::lost) const;
};

}  // namespace gpudap::backend::probes
