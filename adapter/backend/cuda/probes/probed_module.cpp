#include "backend/cuda/probes/probed_module.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "backend/cuda/probes/code/assembler.hpp"
#include "backend/cuda/probes/code/code_addresses.hpp"
#include "backend/cuda/probes/code/insertions.hpp"
#include "backend/cuda/probes/code/module_image.hpp"
#include "backend/cuda/probes/code/restored_ptx.hpp"
#include "backend/cuda/probes/probed_ptx.hpp"
#include "backend/cuda/probes/refusal.hpp"

namespace gpudap::backend::probes {
namespace {

/// A GPU hands out registers in eights, and 32 for each thread leave room for all the threads that it can hold. So up
/// to this many change neither which launches fit nor how many blocks are resident, on which a cooperative launch
/// depends.
int register_limit(int original_count) {
    return std::clamp((original_count + 7) / 8 * 8, 32, 255);
}

/// These directives would hold each kernel that has grown too large to its limit.
Insertions register_limits(const PtxModule& module, const Cubin& probed, const Cubin& original) {
    std::map<std::string_view, int> before = original.register_counts();
    std::map<std::string_view, int> now = probed.register_counts();
    Insertions directives;
    for (const PtxFunction& function : module.functions) {
        const int limit = register_limit(before[function.name]);
        if (function.is_kernel && now[function.name] > limit)
            directives.emplace(module.offset_of(function.body), fmt::format("\n.maxnreg {}\n", limit));
    }
    return directives;
}

void require_same_shared_memory(const Cubin& probed, const Cubin& original) {
    std::map<std::string_view, std::uint64_t> before = original.section_sizes();
    for (const auto& [name, size] : probed.section_sizes()) {
        if (name.starts_with(".nv.shared.") && size != before[name])
            refuse("a probe would change the size of a kernel's shared memory");
    }
}

/// An instruction that became no code starts where the next one does.
void turn_indices_into_addresses(std::vector<Probe>& probes, const PtxModule& module, const Cubin& cubin) {
    const std::vector<std::optional<std::uint64_t>> addresses = code_addresses(module, cubin);
    for (Probe& probe : probes) {
        const std::size_t end = module.functions.at(module.function_at(probe.start)).end;
        for (std::uint64_t* const place : {&probe.breakpoint_address, &probe.start, &probe.gate, &probe.end}) {
            std::size_t index = *place;
            while (index < end && !addresses[index]) ++index;
            if (index == end) refuse("the assembler has left out the code of a probe");
            *place = addresses[index].value_or(0);
        }
    }
}

}  // namespace

ProbedModule build_probed_module(std::string_view image, int architecture, std::span<const ProbeRequest> requests,
                                 const std::string& ptxas, const ProbeOptions& options) {
    ModuleCode code = code_for_gpu(image, architecture);
    std::unique_ptr<Cubin> original = code.is_cubin ? std::make_unique<Cubin>(code.bytes) : nullptr;
    const PtxModule module(original ? restored_ptx(*original) : std::move(code.bytes));
    ProbedPtx probed = add_probes(DebugInfo(module), requests, options);
    if (probed.probes.empty()) return {.refused = std::move(probed.refused)};

    const int built_for = original ? original->architecture() : architecture;
    const std::string target =
        built_for == module.architecture ? std::string(module.target) : fmt::format("sm_{}", built_for);
    if (!original) original = std::make_unique<Cubin>(assemble(ptxas, module.text, target));

    auto text = std::make_unique<PtxModule>(std::move(probed.text));
    auto cubin = std::make_unique<Cubin>(assemble(ptxas, text->text, target));
    if (const Insertions limits = register_limits(*text, *cubin, *original); !limits.empty()) {
        text = std::make_unique<PtxModule>(with_insertions(text->text, limits));
        cubin = std::make_unique<Cubin>(assemble(ptxas, text->text, target));
        if (!register_limits(*text, *cubin, *original).empty())
            refuse("a probe would need more registers than its kernel may have");
    }
    require_same_shared_memory(*cubin, *original);
    turn_indices_into_addresses(probed.probes, *text, *cubin);
    return {cubin->bytes(), std::move(probed.probes), std::move(probed.refused)};
}

}  // namespace gpudap::backend::probes
