#include "backend/cuda/probes/monitors/distant_fusions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "backend/cuda/probes/code/fusions.hpp"
#include "backend/cuda/probes/code/insertions.hpp"
#include "backend/cuda/probes/code/optimised_ptx.hpp"
#include "backend/cuda/probes/monitors/value_flow.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

/// A term may reach its sums through copies and changes of sign.
struct Fusion {
    std::set<std::size_t> copies;
    std::set<std::size_t> sums;
};

class TermMover {
public:
    TermMover(const Cubin& cubin, std::string_view compilers_ptx)
        : module_(restored_optimised_ptx(cubin, compilers_ptx)),
          arithmetic_(arithmetic_in(cubin)),
          text_(module_.text) {}

    std::string moved_text() {
        for (const PtxFunction& function : module_.functions) {
            const ValueFlow flow(module_, function);
            for (std::size_t term = function.first; term < function.end; ++term) {
                if (const std::optional<Fusion> fusion = distant_fusion_of(flow, term))
                    move(function, flow, term, *fusion);
            }
        }
        return with_insertions(text_, insertions_);
    }

private:
    bool ends_in_fused_sums(const ValueFlow& flow, std::size_t instruction, Fusion& fusion) const {
        const std::vector<std::size_t> readers = flow.readers_of(instruction);
        return !readers.empty() && std::ranges::all_of(readers, [&](std::size_t reader) {
            const InstructionParts& parts = flow.parts_at(reader);
            const bool is_copy = is_one_of(parts.name(), {"neg", "mov"}) && parts.operands[1].starts_with('%');
            (is_copy ? fusion.copies : fusion.sums).insert(reader);
            return reader > instruction && (is_copy ? ends_in_fused_sums(flow, reader, fusion)
                                                    : is_fusable_sum(parts.opcode) && arithmetic_[reader].fuses);
        });
    }

    std::optional<Fusion> distant_fusion_of(const ValueFlow& flow, std::size_t term) const {
        const bool has_own_code = arithmetic_[term].multiplies || arithmetic_[term].fuses;
        Fusion fusion;
        if (!flow.operation_at(term) || !is_fusable_term(flow.parts_at(term).opcode) || has_own_code ||
            !ends_in_fused_sums(flow, term, fusion))
            return std::nullopt;
        const std::size_t block = flow.block_of(*fusion.sums.begin());
        if (block == flow.block_of(term) || block != flow.block_of(*fusion.sums.rbegin())) return std::nullopt;
        return fusion;
    }

    /// The instruction's text and its semicolon become spaces. The result is their offset.
    std::size_t blank_out(std::size_t instruction) {
        const std::string_view own = module_.instructions[instruction].text;
        const std::size_t start = module_.offset_of(own);
        const std::size_t size = text_.find(';', start) + 1 - start;
        text_.replace(start, size, size, ' ');
        return start;
    }

    // The operands may change on the way, so the term takes copies of them along.
    void move(const PtxFunction& function, const ValueFlow& flow, std::size_t term, const Fusion& fusion) {
        const InstructionParts& parts = flow.parts_at(term);
        const int bits = function.bits_of_register(parts.operands[0]);
        const std::size_t old_place = blank_out(term);
        std::vector<std::string> operands(parts.operands.begin(), parts.operands.end());
        for (std::string& operand : std::span(operands).subspan(1)) {
            if (FloatValue{operand}.is_literal()) continue;
            const std::string copy = fmt::format("%gpu_dap_factor_{}", factors_++);
            insertions_.emplace(module_.offset_of(function.body) + 1, fmt::format("\n.reg .b{} {};", bits, copy));
            insertions_.emplace(old_place, fmt::format("mov.b{} {}, {};\n", bits, copy, std::exchange(operand, copy)));
        }
        std::string code = fmt::format("{} {};\n", parts.opcode, fmt::join(operands, ", "));
        for (const std::size_t copy : fusion.copies) {
            blank_out(copy);
            code += fmt::format("{};\n", module_.instructions[copy].text);
        }
        insertions_.emplace(module_.offset_of(module_.instructions[*fusion.sums.begin()].text), code);
    }

    PtxModule module_;
    std::vector<Arithmetic> arithmetic_;
    std::string text_;
    Insertions insertions_;
    std::size_t factors_ = 0;
};

}  // namespace

std::string ptx_with_terms_at_their_sums(const Cubin& cubin, std::string_view compilers_ptx) {
    return TermMover(cubin, compilers_ptx).moved_text();
}

}  // namespace gpudap::backend::probes
