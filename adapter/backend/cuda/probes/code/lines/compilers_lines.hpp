// The PTX that a cubin was assembled from has the lines that the assembler loses.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "backend/cuda/probes/code/lines/line_chain.hpp"

namespace gpudap::backend::probes {

/// The result is null unless the text has the same instructions as the cubin's own PTX. Its files then have the same
/// numbers as in the cubin.
std::unique_ptr<PtxModule> matching_ptx(const PtxModule& embedded, std::string_view compilers_ptx);

/// The function may be that of the cubin's own PTX.
std::vector<LineChain> compilers_lines_of(const PtxModule& module, const PtxFunction& function);

}  // namespace gpudap::backend::probes
