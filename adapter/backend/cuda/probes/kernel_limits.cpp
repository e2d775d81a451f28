#include "backend/cuda/probes/kernel_limits.hpp"

#include <algorithm>

#include "backend/cuda/probes/code/insertions.hpp"
#include "backend/cuda/probes/refusal.hpp"

namespace gpudap::backend::probes {
namespace {

/// A GPU hands out registers in eights, and 32 for each thread leave room for all the threads that it can hold.
int register_limit(int original_count) {
    return std::clamp((original_count + 7) / 8 * 8, 32, 255);
}

}  // namespace

RegisterLimits exceeded_register_limits(const Cubin& probed, const Cubin& original) {
    std::map<std::string_view, int> now = probed.register_counts();
    RegisterLimits limits;
    for (const auto& [kernel, before] : original.register_counts()) {
        if (now[kernel] > register_limit(before)) limits.emplace(kernel, register_limit(before));
    }
    return limits;
}

std::string with_register_limits(const PtxModule& module, const RegisterLimits& limits) {
    Insertions directives;
    for (const PtxFunction& function : module.functions) {
        if (const auto limit = limits.find(function.name); limit != limits.end())
            directives.emplace(module.offset_of(function.body), fmt::format("\n.maxnreg {}\n", limit->second));
    }
    return with_insertions(module.text, directives);
}

void require_same_kernels(const Cubin& probed, const Cubin& original) {
    if (!exceeded_register_limits(probed, original).empty())
        refuse("a probe would need more registers than its kernel may have");
    for (const auto& [kernel, count] : original.register_counts()) {
        if (probed.section_size(fmt::format(".text.{}", kernel)) == 0) refuse("some of its objects are missing");
        const std::string shared = fmt::format(".nv.shared.{}", kernel);
        if (probed.section_size(shared) != original.section_size(shared))
            refuse("a probe would change the size of a kernel's shared memory");
    }
}

}  // namespace gpudap::backend::probes
