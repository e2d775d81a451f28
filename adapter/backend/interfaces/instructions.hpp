#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/gpu_types.hpp"
#include "backend/operation.hpp"

namespace gpudap::backend {

/// Reads a GPU's instructions, as the debugger prints them, and names its registers.
class Instructions {
public:
    virtual ~Instructions() = default;

    /// Gives the size of the smallest instruction.
    virtual std::uint64_t instruction_size() const = 0;
    virtual bool sizes_vary() const = 0;
    /// Whether the name of an object file's section shows that it holds GPU code.
    virtual bool is_code_section(std::string_view /*section*/) const { return false; }

    virtual Flow flow_of(std::string_view instruction) const = 0;
    /// Gives nothing if the instruction has no address, or one of a form that is not understood.
    virtual std::optional<Access> access_of(std::string_view instruction) const = 0;
    /// The outputs of a call are the registers that may hold something else once it has returned.
    virtual Operation operation_of(std::string_view /*instruction*/) const { return {}; }
    /// Names the register that carries this 32-bit word of a call's arguments. The first also carries its result.
    virtual std::string argument_register(int /*word*/) const { return {}; }
    /// Reads the word of a barrier that lies in memory.
    virtual PhaseState read_phase(std::uint64_t /*word*/) const { return {}; }

    /// Gives an expression for the address at which the selected thread's warp has faulted. The text is empty if the
    /// debugger has none.
    virtual std::string fault_address() const { return {}; }
    /// Gives an expression for the address to which the selected thread's last call returns. The text may be empty.
    virtual std::string return_address() const { return {}; }
    /// Finds the general registers that the debugger names in a message.
    virtual std::vector<int> general_registers_in(std::string_view /*text*/) const { return {}; }
    /// Gives the heading that a register is shown under, which is empty for one that is not shown.
    virtual std::string_view register_group(std::string_view name) const = 0;
    /// Gives an expression for the selected thread's part of a register.
    virtual std::string register_expression(const std::string& name) const { return "$" + name; }
    /// Gives expressions that together hold all the general registers of a thread, but for those that are `left_out`.
    /// There are none unless hits are reported for the whole GPU.
    virtual std::vector<std::string> all_registers(const std::vector<std::string>& /*left_out*/) const { return {}; }
};

}  // namespace gpudap::backend
