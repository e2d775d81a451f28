// This is the part of `ValueFlow` that finds where a bad number may get out of a block, for held_alarms.hpp.
#include <algorithm>
#include <ranges>

#include "backend/cuda/probes/monitors/value_flow.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

/// Triton has its own name for shared memory, and its own way to declare a pointer.
bool is_tritons(const PtxModule& module, const PtxFunction& kernel) {
    const std::size_t start = module.offset_of(kernel.name);
    const std::string_view heading = std::string_view(module.text).substr(start, module.offset_of(kernel.body) - start);
    return module.find_symbol("global_smem") != nullptr ||
           (contains(heading, ".ptr .global .align 1 ") && contains(heading, ".reqntid"));
}

/// Any other barrier is for warps with a task of their own.
bool is_plain_barrier(const InstructionParts& parts) {
    return contains(parts.opcode, ".sync") && parts.operands.size() == 1 && parts.operands[0] == "0";
}

bool hides_data(const InstructionParts& parts) {
    const bool copies_out = parts.name() == "cp" && (contains(parts.opcode, ".global.shared") ||
                                                     contains(parts.opcode, ".shared::cluster.shared"));
    return copies_out || is_one_of(parts.name(), {"exit", "brx", "setmaxnreg", "tcgen05", "mapa", "sust"}) ||
           parts.opcode.starts_with("wmma.store");
}

}  // namespace

// All threads of Triton's blocks take the same branches. In other code, one that waited where it used to exit could
// hold up a barrier or a shuffle for ever.
bool ValueFlow::can_hold_alarms() const {
    if (module.is_debug || !function.is_kernel || !is_tritons(module, function)) return false;
    bool has_mask = false;
    bool has_detour = !cycles_.empty();
    int returns = 0;
    for (const Step& step : steps) {
        const InstructionParts& parts = step.parts;
        const bool is_barrier = is_one_of(parts.name(), {"bar", "barrier"}) && !contains(parts.opcode, ".warp");
        const bool passes_float =
            parts.opcode.starts_with("st.param") && !step.operands.empty() && format_of(step.operands[0]);
        if (hides_data(parts) || passes_float || (is_barrier && !is_plain_barrier(parts))) return false;
        if (parts.name() == "ret") returns += parts.guard.empty() ? 1 : 2;
        const bool may_be_masked = parts.writes_outside_block() || parts.opcode.starts_with("ld.global");
        has_mask = has_mask || (may_be_masked && !parts.guard.empty());
        has_detour = has_detour || parts.writes_shared_memory() || is_one_of(parts.name(), {"shfl", "mma", "wgmma"});
    }
    return has_mask && has_detour && returns == 1;
}

std::size_t ValueFlow::earliest_sequel_of(std::size_t instruction) const {
    std::size_t earliest = running_order_of(instruction);
    for (const auto& [start, end] : std::views::reverse(cycles_)) {
        if (end >= earliest) earliest = std::min(earliest, start);
    }
    return earliest;
}

bool ValueFlow::may_hide(std::size_t instruction, bool seeks_nans) const {
    const Step& step = step_at(instruction);
    const std::string_view name = step.parts.name();
    // Nothing is known of what inline assembly does in its own registers, as when it converts to 8 bits.
    const bool enters_assembly = step.parts.has_result() && step.results.empty();
    const bool hides_nan = enters_assembly || step.inspector == Inspector::user ||
                           is_one_of(name, {"min", "max", "copysign", "redux"}) || clamps(step.parts) ||
                           (name == "cvt" && !step.operation);
    const bool hides_infinity = step.inspector == Inspector::library || absorbs_infinity(step.parts);
    return hides_nan || (hides_infinity && !seeks_nans);
}

}  // namespace gpudap::backend::probes
