#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "debugger/code/code_paths.hpp"
#include "debugger/code/gpu_modules.hpp"
#include "debugger/memory/disassembler.hpp"

namespace gpudap::debugger {

/// This names one instruction in a function's code. The code is never null, but may be empty.
struct CodePoint {
    std::shared_ptr<const CodePaths> code;
    /// The index is missing if the debugger could not disassemble the address.
    std::optional<std::size_t> index;
};

/// This disassembles whole GPU functions, each once per halt. The first takes over half a second, so ask only when the
/// answer matters. `viewer` is any resident thread.
class GpuCode {
public:
    GpuCode(Selection& selection, Disassembler& disassembler, GpuModules& modules,
            const backend::Instructions& instruction_set)
        : selection_(selection), disassembler_(disassembler), modules_(modules), instruction_set_(instruction_set) {}

    Task<CodePoint> at(AnyThread viewer, std::uint64_t address);
    /// Where the whole function cannot be had, this makes do with `count` instructions from `offset` on.
    Task<CodePoint> at_or_near(AnyThread viewer, std::uint64_t address, std::int64_t offset, std::size_t count);
    /// This is the innermost line of the instruction.
    Task<std::optional<mi::SourceLine>> line_at(AnyThread viewer, std::uint64_t address);

    /// This finds the symbol whose address the register holds when `reader` runs.
    Task<std::optional<GpuModules::Reference>> reference_in(const CodePaths& code, std::string name,
                                                            std::size_t reader);
    Task<std::optional<GpuModules::Reference>> callee_of(const CodePaths& code, std::size_t call);

    void forget() { functions_.clear(); }

private:
    Selection& selection_;
    Disassembler& disassembler_;
    GpuModules& modules_;
    const backend::Instructions& instruction_set_;
    std::vector<std::shared_ptr<const CodePaths>> functions_;
};

}  // namespace gpudap::debugger
