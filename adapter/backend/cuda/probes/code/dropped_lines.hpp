// A cubin has lines only for the instructions that became code. The assembler drops those that it has merged, such as
// two sums of halves, and those that repeat another or that nothing needs. A monitor brings them back.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/cuda/probes/code/ptx_module.hpp"

namespace gpudap::backend::probes {

/// The result is null unless the text has the same instructions as the cubin's own PTX.
std::unique_ptr<PtxModule> matching_ptx(const PtxModule& embedded, std::string_view compilers_ptx);
/// The directives of the calls come first. The result is empty if the instruction has no line.
std::string line_directives_of(const PtxModule& module, std::size_t instruction);

/// Each instruction of a function has a row of the line table, unless it became no code. This guesses the rows of such
/// arithmetic, for when the compiler's PTX is not at hand.
std::vector<std::optional<std::size_t>> with_guessed_rows(std::span<const PtxInstruction> instructions,
                                                          std::vector<std::optional<std::size_t>> rows);

}  // namespace gpudap::backend::probes
