#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/cuda/probes/code/cubin.hpp"

namespace gpudap::backend::probes {

/// The encodings are those that nvdisasm shows, from sm_75 to sm_121.
struct MachineInstruction {
    static constexpr std::uint64_t guard = 0xf000;
    static constexpr std::uint64_t always = 0x7000;
    static constexpr std::uint64_t second_predicate = 0x7800000;
    static constexpr std::uint64_t no_second_predicate = 0x3800000;
    /// The bits above these say how the instruction is scheduled.
    static constexpr std::uint64_t high_operands = (std::uint64_t{1} << 41) - 1;

    std::uint64_t low = 0;
    std::uint64_t high = 0;

    unsigned opcode() const { return low & 0xfff; }
    bool is_padding() const { return opcode() == 0x918; }
    bool is_error_barrier() const { return opcode() == 0x9ab || opcode() == 0x5ab; }
    bool is_plain_exit() const { return opcode() == 0x94d && (high & high_operands & ~second_predicate) == 0; }
    bool is_unconditional() const {
        return (low & guard) == always && (high & second_predicate) == no_second_predicate;
    }
    bool branches_back() const { return opcode() == 0x947 && (high & 0x20000) != 0; }
    bool is_store() const;
};

using MachineCode = std::vector<MachineInstruction>;
MachineCode instructions_in(std::string_view text);

/// This is a branch with no condition between two indices. It is scheduled as an instruction with that high half is.
MachineInstruction branch(std::size_t from, std::size_t to, std::uint64_t scheduling, int architecture);

/// This gives the index at which the padding after a function's code begins.
std::size_t start_of_padding(const MachineCode& code);
/// This adds padding until the code has so many instructions.
void make_room(MachineCode& code, std::size_t size);

/// `change` gets each function's name and its code, which it may make longer with `make_room`. A cubin for a GPU whose
/// encodings are not known comes back as it is.
std::string with_changed_code(const Cubin& cubin, const std::function<void(std::string_view, MachineCode&)>& change);

}  // namespace gpudap::backend::probes
