#pragma once

#include <map>
#include <set>
#include <span>
#include <string_view>

#include "backend/cuda/probes/code/ptx_module.hpp"

namespace gpudap::backend::probes {

/// This has the callees of each function. A call through a pointer goes to "*", which calls every function.
using CallGraph = std::map<std::string_view, std::set<std::string_view>>;

CallGraph call_graph_of(std::span<const PtxModule* const> modules);
/// The function itself is among the result only if it is recursive.
std::set<std::string_view> reached_from(const CallGraph& graph, std::string_view function);

}  // namespace gpudap::backend::probes
