// These functions read and write raw memory and code. The offset is kept apart from the place because only the place
// says whether the memory is the host's or the device's.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/work.hpp"
#include "session/debuggee.hpp"

namespace gpudap::session {

/// The result ends before the first byte that cannot be read.
Task<std::string> read_memory(Debuggee& debuggee, debugger::MemoryPlace place, std::int64_t offset, std::size_t size,
                              Work& work);

/// The result counts the bytes written. Unless `allows_partial`, none is written if some are out of reach.
Task<std::size_t> write_memory(Debuggee& debuggee, debugger::MemoryPlace place, std::int64_t offset, std::string bytes,
                               bool allows_partial, Work& work);

/// The result has `count` instructions, starting `first` instructions from the address with its offset.
Task<std::vector<mi::Instruction>> disassemble(Debuggee& debuggee, std::uint64_t address, std::int64_t offset,
                                               std::int64_t first, std::size_t count, Work& work);

}  // namespace gpudap::session
