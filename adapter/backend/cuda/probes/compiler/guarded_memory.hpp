// A fault on the GPU ends the program, so a probe reads only from an address that it has found to be good. Any other
// raises doubt, and the debugger then tells whether it is bad.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "backend/cuda/probes/code/ptx_module.hpp"
#include "backend/cuda/probes/compiler/arithmetic.hpp"

namespace gpudap::backend::probes {

/// An address is the sum of those of its parts that it has. With no symbol, it is a generic address.
struct Address {
    const PtxSymbol* symbol = nullptr;
    /// This register has 64 bits.
    std::string held_in;
    std::uint64_t offset = 0;
};

class GuardedMemory {
public:
    GuardedMemory(PtxWriter& writer, const PtxModule& module, std::size_t function)
        : writer_(writer), module_(module), function_(function) {}

    /// This gives the generic address, which is what a pointer of the program's would hold.
    Number as_number(const Address& address);
    Address advanced(Address address, const Number& index, std::uint64_t stride);
    /// The size is 1, 2, 4 or 8. The result is unsigned, and has at least 32 bits.
    Number load(const Address& address, std::uint64_t size);

private:
    std::string compute64(std::string_view opcode, PtxWriter::Operands operands);
    std::string offset_of(const Address& address);
    /// These give predicates.
    std::string fits(const std::string& offset, std::uint64_t size, const std::string& extent);
    std::string is_in_symbol(const PtxSymbol& symbol, const std::string& offset, std::uint64_t size);
    std::string is_in_shared_memory(const std::string& address, std::uint64_t size);
    std::string is_on_stack(const std::string& address, std::uint64_t size);
    std::string is_in_table(const std::string& address, std::uint64_t size);
    std::string is_readable(const std::string& address, std::uint64_t size);
    std::string is_aligned(const std::string& address, std::uint64_t size);

    void require_usable(const PtxSymbol& symbol) const;
    std::string checked_parameter(const Address& address, std::uint64_t size);
    std::string checked_generic(const Address& address, std::uint64_t size);

    PtxWriter& writer_;
    const PtxModule& module_;
    std::size_t function_;
};

}  // namespace gpudap::backend::probes
