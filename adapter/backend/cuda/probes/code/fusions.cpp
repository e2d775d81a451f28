#include "backend/cuda/probes/code/fusions.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "backend/cuda/probes/code/bytes.hpp"
#include "backend/cuda/probes/code/code_stretches.hpp"
#include "backend/cuda/probes/code/restored_ptx.hpp"
#include "backend/cuda/probes/refusal.hpp"
#include "backend/labelled_text.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

bool names_rounding(std::string_view opcode) {
    return mentions_any(opcode, {".rn", ".rz", ".rm", ".rp"});
}

void note_machine_instruction(std::string_view code, bool is_of_division, Arithmetic& arithmetic) {
    constexpr unsigned opcode_mask = 0x1ff;
    constexpr unsigned product_with_constant = 0x820;
    // For floats, doubles and halves, these are the opcodes of sums, of products, and of both in one.
    static const std::set<unsigned> sums{0x21, 0x29, 0x30};
    static const std::set<unsigned> products{0x20, 0x28, 0x32};
    static const std::set<unsigned> fused{0x23, 0x2b, 0x31, 0x35};
    const unsigned opcode = record_at<std::uint16_t>(code, 0) & 0xfffU;
    // A division first scales its operands into a safe range.
    const auto constant = record_at<float>(code, 4);
    if (is_of_division && opcode == product_with_constant && (constant == 0.25F || constant == 0x1p24F)) return;
    arithmetic.adds = arithmetic.adds || sums.contains(opcode & opcode_mask);
    arithmetic.multiplies = arithmetic.multiplies || products.contains(opcode & opcode_mask);
    arithmetic.fuses = arithmetic.fuses || fused.contains(opcode & opcode_mask);
}

std::vector<Arithmetic> arithmetic_in(const PtxModule& module, const Cubin& cubin) {
    constexpr std::size_t instruction_size = 16;
    const std::vector<std::vector<Stretch>> stretches = stretches_of(module, cubin);
    std::vector<Arithmetic> found(stretches.size());
    for (std::size_t index = 0; index < found.size(); ++index) {
        const std::string_view opcode = split_instruction(module.instructions[index].text).opcode;
        if (!is_fusable_sum(opcode) && !is_fusable_term(opcode)) continue;
        for (const Stretch& code : stretches[index]) {
            const std::string_view text = cubin.section(fmt::format(".text.{}", code.function));
            for (std::uint64_t at = code.start; at < std::min(code.end, text.size()); at += instruction_size)
                note_machine_instruction(text.substr(at), opcode.starts_with("div."), found[index]);
        }
    }
    return found;
}

/// This gives, for each sum of floats or doubles that has code, whether that is a fused multiplication and addition.
/// A plain sum of halves may have that opcode too.
std::map<std::pair<std::string, std::size_t>, bool> fusions_in(const Cubin& cubin) {
    const PtxModule module(embedded_ptx(cubin));
    const std::vector<Arithmetic> arithmetic = arithmetic_in(module, cubin);
    std::map<std::pair<std::string, std::size_t>, bool> found;
    for (const PtxFunction& function : module.functions) {
        std::size_t sums = 0;
        for (std::size_t index = function.first; index < function.end; ++index) {
            const std::string_view opcode = split_instruction(module.instructions[index].text).opcode;
            if (!is_fusable_sum(opcode) || contains(opcode, "f16")) continue;
            ++sums;
            if (const Arithmetic& own = arithmetic[index]; own.adds || own.fuses)
                found[{std::string(function.name), sums}] = own.fuses;
        }
    }
    return found;
}

}  // namespace

bool is_fusable_sum(std::string_view opcode) {
    return (opcode.starts_with("add.") || opcode.starts_with("sub.")) && is_of_floats(opcode) &&
           !names_rounding(opcode);
}

bool is_fusable_term(std::string_view opcode) {
    return (opcode.starts_with("mul.") || opcode.starts_with("div.")) && is_of_floats(opcode) &&
           !names_rounding(opcode);
}

bool may_fuse(const Cubin& cubin) {
    return !mentions_any(cubin.section(".note.nv.tkinfo"), {"fmad false", "fmad=false"});
}

std::vector<Arithmetic> arithmetic_in(const Cubin& cubin) {
    return arithmetic_in(PtxModule(embedded_ptx(cubin)), cubin);
}

void require_same_fusions(const Cubin& rebuilt, const Cubin& original) {
    const auto now = fusions_in(rebuilt);
    for (const auto& [sum, was_fused] : fusions_in(original)) {
        if (const auto found = now.find(sum); found != now.end() && found->second != was_fused)
            refuse("the assembler would round a sum in {} differently. Build it with -G", sum.first);
    }
}

}  // namespace gpudap::backend::probes
