#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/cuda/probes/code/ptx_module.hpp"
#include "backend/cuda/probes/compiler/ptx_writer.hpp"

namespace gpudap::backend::probes {

/// This is what one instruction does to memory that may be global or shared.
struct MemoryAccess {
    enum class Kind : std::uint8_t { read, write, atomic };

    Kind kind = Kind::read;
    /// The space is "global", "shared", "shared::cluster", or empty for a generic address.
    std::string_view space;
    /// The address is spelled with its brackets.
    std::string_view address;
    /// This is the PTX type of one element, and is empty for a copy, whose data passes through no register.
    std::string_view type;
    int size = 0;
    /// These hold the elements that are read or written, or an atomic's operands.
    std::vector<std::string_view> data;

    // Only an atomic has these.
    std::string_view operation;
    /// A reduction has no results.
    std::vector<std::string_view> results;
    std::string_view swapped_in;

    int element_bits() const;
};

/// The result is empty unless this part of an opcode names a space that can be watched.
std::string_view space_named(std::string_view part);

/// An asynchronous copy makes two accesses. A thread's own variables are left out.
std::vector<MemoryAccess> memory_accesses_of(const InstructionParts& instruction);

/// This writes the code for the generic address of the access, and gives its register.
std::string generic_address_of(const MemoryAccess& access, const PtxModule& module, PtxWriter& writer);

/// This gives a predicate that holds unless the generic address is that of one of the thread's own variables.
std::string is_outside_stack(PtxWriter& writer, const std::string& address);

/// This gives the width of the register that holds so many bits of memory.
PtxWriter::Width width_for(int bits);

}  // namespace gpudap::backend::probes
