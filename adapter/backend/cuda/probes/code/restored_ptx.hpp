#pragma once

#include <string>

#include "backend/cuda/probes/code/cubin.hpp"

namespace gpudap::backend::probes {

/// A cubin that was built with -G holds the text of its PTX, but without the lines and the debug sections, which the
/// assembler has turned into tables of addresses. This puts them back, with labels in place of the addresses, so that
/// they stay true when code is added. Any other cubin is refused.
std::string restored_ptx(const Cubin& cubin);
/// This gives that text as the cubin has it, to whose lines the cubin's addresses refer.
std::string embedded_ptx(const Cubin& cubin);

}  // namespace gpudap::backend::probes
