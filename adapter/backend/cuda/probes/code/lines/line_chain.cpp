#include "backend/cuda/probes/code/lines/line_chain.hpp"

#include <fmt/format.h>

namespace gpudap::backend::probes {

std::string LineChain::directives(PtxLocation::Trust trust) const {
    const int mark = PtxLocation::last_true_column + static_cast<int>(trust);
    std::string text;
    std::string caller;
    for (std::size_t index = links.size(); index-- > 0;) {
        const Link& link = links[index];
        const std::string place =
            fmt::format("{} {} {}", link.source.file, link.source.line, index < sure_links ? link.column : mark);
        text += caller.empty()
                    ? fmt::format(".loc {}\n", place)
                    : fmt::format(".loc {}, function_name {}, inlined_at {}\n", place, link.function, caller);
        caller = place;
    }
    return text;
}

}  // namespace gpudap::backend::probes
