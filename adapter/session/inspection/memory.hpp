// Reads and writes raw memory and code. The offset is kept apart from the place because only the place says whether
// the memory is the host's or the device's.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/work.hpp"
#include "session/debuggee.hpp"

namespace gpudap::session {

/// Gives as many of the bytes as come before the first that cannot be read.
Task<std::string> read_memory(Debuggee& debuggee, debugger::MemoryPlace place, std::int64_t offset, std::size_t size,
                              Work& work);

/// Gives how many bytes were written. Unless `allows_partial`, it writes none if some are out of reach.
Task<std::size_t> write_memory(Debuggee& debuggee, debugger::MemoryPlace place, std::int64_t offset, std::string bytes,
                               bool allows_partial, Work& work);

/// Gives `count` instructions, the first of which is `first` instructions from the address with its offset.
Task<std::vector<mi::Instruction>> disassemble(Debuggee& debuggee, std::uint64_t address, std::int64_t offset,
                                               std::int64_t first, std::size_t count, Work& work);

}  // namespace gpudap::session
