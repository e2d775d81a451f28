#pragma once

#include <cstdint>
#include <string_view>

namespace gpudap::debugger::python {

/// This gives the line of the instruction at `offset` bytes into a code object's bytecode.
int line_at(int minor_version, std::string_view table, int first_line, std::int64_t offset);

}  // namespace gpudap::debugger::python
