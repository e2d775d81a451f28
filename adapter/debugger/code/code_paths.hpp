#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backend/interfaces/instructions.hpp"
#include "mi/machine.hpp"

namespace gpudap::debugger {

/// This class holds the instructions of one GPU function, and the ways that a thread may take through them.
class CodePaths {
public:
    /// An instruction is named by its index.
    using Indices = std::set<std::size_t>;

    CodePaths(std::vector<mi::Instruction> code, const backend::Instructions& instruction_set);

    const std::vector<mi::Instruction>& code() const { return code_; }
    const backend::Operation& operation(std::size_t index) const { return operations_.at(index); }
    const std::vector<std::size_t>& successors(std::size_t index) const { return successors_.at(index); }
    const std::vector<std::size_t>& predecessors(std::size_t index) const { return predecessors_.at(index); }
    /// The result is missing if no instruction of this function starts there.
    std::optional<std::size_t> index_of(std::uint64_t address) const;

    /// This lists each instruction that lies on a way from one of `starts` to `end`. With `may_pass_end`, such a way
    /// may go past `end` and come round to it again.
    Indices between(const std::vector<std::size_t>& starts, std::size_t end, bool may_pass_end) const;
    /// The innermost loop comes first.
    std::vector<Indices> loops_around(std::size_t index) const;

    struct Writers {
        Indices instructions;
        /// The register may also still hold what it did on the way in.
        bool may_come_from_outside = false;
    };
    /// This finds the instructions whose result the register may hold when `reader` runs. With `within`, it looks only
    /// among those.
    Writers writers_of(const std::string& name, std::size_t reader, const Indices* within = nullptr) const;
    bool is_written_in(const std::string& name, const Indices& instructions) const;

private:
    std::vector<mi::Instruction> code_;
    std::vector<backend::Operation> operations_;
    std::vector<std::vector<std::size_t>> successors_;
    std::vector<std::vector<std::size_t>> predecessors_;
};

}  // namespace gpudap::debugger
