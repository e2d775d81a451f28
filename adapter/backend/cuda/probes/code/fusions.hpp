#pragma once

#include <string_view>
#include <vector>

#include "backend/cuda/probes/code/cubin.hpp"

namespace gpudap::backend::probes {

/// The assembler fuses a sum with the product or the quotient before it, unless either names a rounding. That changes
/// the last bit of the result.
bool is_fusable_sum(std::string_view opcode);
bool is_fusable_term(std::string_view opcode);
/// This says whether the cubin was assembled with leave to do so.
bool may_fuse(const Cubin& cubin);

/// This says which machine instructions the assembler has made of such a sum or term.
struct Arithmetic {
    bool adds = false;
    bool multiplies = false;
    bool fuses = false;
};
/// The result has an entry for each instruction of the cubin's PTX.
std::vector<Arithmetic> arithmetic_in(const Cubin& cubin);

/// This refuses a new build of the same PTX in which other sums are fused than in the original.
void require_same_fusions(const Cubin& rebuilt, const Cubin& original);

}  // namespace gpudap::backend::probes
