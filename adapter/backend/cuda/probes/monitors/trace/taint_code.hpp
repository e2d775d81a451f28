// A taint is a register as wide as the one that it stands for, and has all the bits of a number set or none. So an
// instruction that only moves bits is simply run on the taints, and shared memory holds taints for the trace. All ones
// are a NaN in every format, so even a tensor core spreads them just as it should.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/cuda/probes/compiler/ptx_writer.hpp"
#include "backend/cuda/probes/monitors/trace/trace_plan.hpp"
#include "backend/cuda/probes/monitors/trace/trace_seeds.hpp"

namespace gpudap::backend::probes {

/// This writes what a trace does in place of each of the kernel's instructions. Where it cannot follow one exactly,
/// it taints too much.
class TaintCode {
public:
    TaintCode(const TracePlan& plan, PtxWriter& writer);

    /// This predicate holds once a taint has got out of the block.
    const std::string& is_out() const { return is_out_; }
    /// This must run first, but can be written only last.
    void write_opening();
    void taint_if(const SeededValue& value, const std::string& predicate);
    void follow(std::size_t instruction);
    /// This takes code as one step, whose results all depend on its inputs and on the predicate, which may be empty.
    void follow_as_one(const std::vector<std::size_t>& instructions, const std::vector<std::string_view>& inputs,
                       const std::string& is_tainted);
    void clear(std::string_view name) { assign(name, "", false); }
    /// This spells a plain operand or guard with the registers that have its value in the trace.
    std::string plain(std::string_view text);

private:
    /// Each key is one of the kernel's registers, and its value one of the trace's.
    using Registers = std::map<std::string, std::string>;

    /// The taint of a register with an odd or unknown width is a predicate.
    int bits_of(std::string_view name) const;
    bool has_own_width(std::string_view name) const {
        return bits_of(name) == plan_.kernel().bits_of_any_register(name);
    }
    std::string register_for(Registers& copies, std::string_view name);
    std::string taint_of(std::string_view name) { return register_for(taints_, name); }
    /// These two give a predicate, which is empty if there can be no taint.
    std::string has_taint(std::string_view name, std::uint64_t bits = ~std::uint64_t{0});
    std::string any_has_taint(const std::vector<std::string_view>& names);
    void assign(std::string_view name, const std::string& predicate, bool keeps_taint);
    void raise(const std::string& flag, const std::string& predicate);
    std::string taints_in(std::string_view operand);
    std::string guarded(std::string_view opcode, std::size_t instruction);
    /// The result holds wherever the guard may have held, and is empty if that is everywhere.
    std::string where_possible(std::string_view guard, std::size_t instruction);

    void recompute(std::size_t instruction);
    void follow_way_out(std::size_t instruction);
    void follow_computation(std::size_t instruction);
    /// These give false, and write nothing, if the instruction is not of their kind.
    bool clear_copied_bytes(std::size_t instruction);
    bool run_on_taints(std::size_t instruction);
    bool follow_masking(std::size_t instruction);
    bool follow_pair(std::size_t instruction);

    const TracePlan& plan_;
    PtxWriter& writer_;
    Registers taints_;
    Registers values_;
    std::string is_out_;
    std::string has_shared_taint_;
};

}  // namespace gpudap::backend::probes
