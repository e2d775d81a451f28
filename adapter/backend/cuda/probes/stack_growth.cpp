#include "backend/cuda/probes/stack_growth.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "backend/cuda/probes/code/call_graph.hpp"
#include "backend/cuda/probes/kernel_limits.hpp"

namespace gpudap::backend::probes {
namespace {

/// An optimised cubin does not tell the size of each frame. One of 16 bytes has been seen to grow to 80.
constexpr helper::StackGrowth growth_of_unknown_frames{6, 1024};
/// A function that calls another keeps at least the address to return to.
constexpr int smallest_frame = 8;

/// No cycle has any weight.
int heaviest_chain(const CallGraph& graph, std::map<std::string_view, int> weights) {
    std::map<std::string_view, int> chains = weights;
    int heaviest = 0;
    for (bool has_changed = true; std::exchange(has_changed, false);) {
        for (const auto& [caller, callees] : graph) {
            int& chain = chains[caller];
            const int before = chain;
            for (const std::string_view callee : callees) chain = std::max(chain, weights[caller] + chains[callee]);
            has_changed = has_changed || chain > before;
            heaviest = std::max(heaviest, chain);
        }
    }
    return heaviest;
}

}  // namespace

helper::StackGrowth stack_growth_of(std::span<const PtxModule* const> parts, const Cubin& probed,
                                    const Cubin& original) {
    const bool knows_frames = std::ranges::all_of(parts, &PtxModule::is_debug);
    if (knows_frames && !has_recursion(original)) return {};
    const CallGraph graph = call_graph_of(parts);
    std::map<std::string_view, Cubin::Needs> before = original.needs();
    std::map<std::string_view, Cubin::Needs> now = probed.needs();
    std::map<std::string_view, int> growths;
    int factor = 1;
    for (const auto& [name, callees] : graph) {
        if (!reached_from(graph, name).contains(name)) {
            growths[name] = std::max(now[name].frame_bytes - before[name].frame_bytes, 0);
            continue;
        }
        if (!knows_frames) return growth_of_unknown_frames;
        const int frame = std::max(before[name].frame_bytes, smallest_frame);
        factor = std::max(factor, (now[name].frame_bytes + frame - 1) / frame);
    }
    if (!knows_frames) return {};
    return {static_cast<std::uint32_t>(factor), static_cast<std::uint32_t>(heaviest_chain(graph, growths))};
}

}  // namespace gpudap::backend::probes
