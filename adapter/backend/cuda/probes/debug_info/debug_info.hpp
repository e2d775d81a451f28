#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "backend/cuda/probes/debug_info/data_type.hpp"
#include "backend/cuda/probes/debug_info/ptx_sections.hpp"

namespace gpudap::backend::probes {

struct InRegister {
    std::string name;
    /// A predicate has 1.
    int bits = 0;
};

/// The variable is in memory, at an offset from the generic address that the register holds.
struct BehindRegister {
    std::string name;
    std::int64_t offset = 0;
};

struct ConstantBits {
    std::uint64_t bits = 0;
};

struct ProgramVariable {
    SharedType type;
    std::variant<InRegister, BehindRegister, SymbolOffset, ConstantBits> storage;
};

/// This tells what the source's names mean at each instruction of a module, as the debugger sees them.
class DebugInfo {
public:
    /// A module that was not built with -G is refused.
    explicit DebugInfo(const PtxModule& module);

    const PtxModule& module() const { return module_; }

    /// These are the functions and blocks that hold the instruction, from the innermost outwards.
    std::vector<Dwarf_Die> scopes_at(std::size_t instruction) const;

    /// These find nothing if there is no such name. A variable that has no place at the instruction is refused, and so
    /// is a name that several things have.
    std::optional<ProgramVariable> find_local(std::string_view name, std::size_t instruction) const;
    /// This lists the registers of 64 bits that hold variables at the instruction, or their addresses.
    std::set<std::string> wide_registers_at(std::size_t instruction) const;
    /// This finds enumerators too.
    std::optional<ProgramVariable> find_global(std::string_view name, std::size_t instruction) const;
    SharedType find_type(std::string_view name) const;
    /// This tells whether a function of this name is defined outside the headers of the toolkit and of the system.
    bool has_own_function(std::string_view name) const;

private:
    struct Entry {
        std::string qualified_name;
        Dwarf_Die die{};
        Dwarf_Die parent{};
    };

    void index(Dwarf_Die parent, const std::string& qualifier);
    std::vector<Entry> entries_named(std::string_view name, std::initializer_list<int> tags) const;
    ProgramVariable locate(Dwarf_Die die, std::string_view name, std::size_t instruction) const;

    const PtxModule& module_;
    PtxSections sections_;
    DwarfImage image_;
    /// The key is the address of a function's first instruction.
    std::map<std::uint64_t, Dwarf_Die> functions_;
    /// The key is the last part of a name.
    std::multimap<std::string, Entry, std::less<>> globals_;
};

}  // namespace gpudap::backend::probes
