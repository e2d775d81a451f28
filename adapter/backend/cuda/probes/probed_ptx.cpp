#include "backend/cuda/probes/probed_ptx.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "backend/cuda/probes/breakpoint_sites.hpp"
#include "backend/cuda/probes/code/insertions.hpp"
#include "backend/cuda/probes/compiler/module_state.hpp"
#include "backend/cuda/probes/probe_writer.hpp"
#include "backend/cuda/probes/refusal.hpp"

namespace gpudap::backend::probes {
namespace {

/// A message that a probe cannot log is printed by the host, and the probe still finds the threads for it.
std::string write_best_probe(const DebugInfo& debug_info, std::size_t site, const ProbeRequest& request, Probe& probe) {
    if (is_in_prologue(debug_info.module(), site)) refuse("the whole function is on one line");
    if (probe.site >= helper::most_sites) refuse("this run has had too many probes");
    try {
        return write_probe(debug_info, site, request, probe);
    } catch (const Error&) {
        if (!probe.writes_log) throw;
        probe.leaves_lines_to_host = true;
        probe.logged_types.clear();
        return write_probe(debug_info, site, request, probe);
    }
}

}  // namespace

ProbedPtx add_probes(const DebugInfo& debug_info, std::span<const ProbeRequest> requests, std::size_t first_site) {
    const PtxModule& module = debug_info.module();
    std::multimap<std::size_t, const ProbeRequest*> sites;
    for (const ProbeRequest& request : requests) {
        if (request.monitoring != 0) continue;
        for (const std::size_t site : breakpoint_sites(debug_info, request.place)) sites.emplace(site, &request);
    }

    ProbedPtx result;
    Insertions insertions;
    if (module.find_symbol(ModuleState::symbol) == nullptr)
        insertions.emplace(module.declarations_offset, state_declaration());
    std::size_t added = 0;
    std::map<std::size_t, std::size_t> added_before_site;
    for (const auto& [site, request] : sites) {
        Probe probe{.request = request->id,
                    .site = first_site + result.probes.size(),
                    .function = std::string(module.functions.at(module.function_at(site)).name),
                    .breakpoint_address = site + added_before_site.try_emplace(site, added).first->second,
                    .start = site + added,
                    .writes_log = !request->log_message.empty()};
        try {
            insertions.emplace(module.instructions[site].insertion_offset,
                               write_best_probe(debug_info, site, *request, probe));
        } catch (const Error& error) {
            result.refused.push_back({request->id, probe.function, error.what()});
            continue;
        }
        insertions.emplace(module.declarations_offset, fmt::format("\n.visible .global .align 8 .b8 {}[{}];",
                                                                   scratch_symbol(probe.site), scratch_size));
        added += probe.end;
        probe.gate += probe.start;
        probe.end += probe.start;
        result.probes.push_back(std::move(probe));
    }
    result.text = with_insertions(module.text, insertions);
    return result;
}

}  // namespace gpudap::backend::probes
