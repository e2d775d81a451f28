#include "backend/cuda/probes/code/call_graph.hpp"

#include <vector>

namespace gpudap::backend::probes {

CallGraph call_graph_of(std::span<const PtxModule* const> modules) {
    CallGraph graph;
    for (const PtxModule* const module : modules) {
        for (const PtxFunction& function : module->functions) {
            std::set<std::string_view>& callees = graph[function.name];
            if (!function.is_kernel) graph["*"].insert(function.name);
            for (std::size_t index = function.first; index < function.end; ++index) {
                const InstructionParts call = split_instruction(module->instructions[index].text);
                if (call.name() == "call") callees.insert(call.callee().starts_with('%') ? "*" : call.callee());
            }
        }
    }
    return graph;
}

std::set<std::string_view> reached_from(const CallGraph& graph, std::string_view function) {
    std::set<std::string_view> reached;
    for (std::vector open{function}; !open.empty();) {
        const auto caller = graph.find(open.back());
        open.pop_back();
        if (caller == graph.end()) continue;
        for (const std::string_view callee : caller->second) {
            if (reached.insert(callee).second) open.push_back(callee);
        }
    }
    return reached;
}

}  // namespace gpudap::backend::probes
