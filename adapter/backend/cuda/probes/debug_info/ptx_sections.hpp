// PTX spells its debug sections as data, with labels and symbols for addresses. Here those become numbers that libdw
// can read, and that lead back to the PTX.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "backend/cuda/probes/code/ptx_module.hpp"
#include "backend/cuda/probes/debug_info/dwarf.hpp"

namespace gpudap::backend::probes {

/// Two zeros would end a list of locations, so the first instruction is at 1.
inline std::uint64_t address_of_instruction(std::size_t index) {
    return index + 1;
}
inline std::size_t instruction_at(std::uint64_t address) {
    return address - 1;
}

struct SymbolOffset {
    const PtxSymbol* symbol = nullptr;
    std::uint64_t offset = 0;
};

class PtxSections {
public:
    /// A module that was not built with -G is refused.
    explicit PtxSections(const PtxModule& module);

    const DwarfSections& bytes() const { return bytes_; }
    /// There is no result for an address that the PTX spells as a plain number.
    std::optional<SymbolOffset> symbol_at(std::uint64_t address) const;

private:
    DwarfSections bytes_;
    std::vector<const PtxSymbol*> symbols_;
};

}  // namespace gpudap::backend::probes
