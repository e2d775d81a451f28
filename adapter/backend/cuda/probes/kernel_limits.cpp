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

bool has_recursion(const Cubin& cubin) {
    return std::ranges::any_of(cubin.needs(), [](const auto& each) { return each.second.stack_bytes < 0; });
}

void require_same_recursive_frames(const Cubin& probed, const Cubin& original) {
    if (!has_recursion(original)) return;
    std::map<std::string_view, Cubin::Needs> now = probed.needs();
    for (const auto& [name, needs] : original.needs()) {
        if ((!needs.is_kernel || needs.stack_bytes < 0) && now[name].frame_bytes > needs.frame_bytes)
            refuse("a probe would need more stack, and the module has a recursion");
    }
}

RegisterLimits register_limits_of(const Cubin& original) {
    RegisterLimits limits;
    for (const auto& [name, needs] : original.needs()) {
        if (needs.is_kernel) limits.emplace(name, register_limit(needs.registers));
    }
    return limits;
}

RegisterLimits exceeded_register_limits(const Cubin& probed, const Cubin& original) {
    std::map<std::string_view, Cubin::Needs> now = probed.needs();
    RegisterLimits limits = register_limits_of(original);
    std::erase_if(limits, [&now](const auto& each) { return now[each.first].registers <= each.second; });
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
    for (const auto& [kernel, needs] : original.needs()) {
        if (!needs.is_kernel) continue;
        if (probed.section_size(fmt::format(".text.{}", kernel)) == 0) refuse("some of its objects are missing");
        const std::string shared = fmt::format(".nv.shared.{}", kernel);
        if (probed.section_size(shared) != original.section_size(shared))
            refuse("a probe would change the size of a kernel's shared memory");
    }
}

}  // namespace gpudap::backend::probes
