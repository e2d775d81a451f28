#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/gpu_types.hpp"
#include "mi/command.hpp"
#include "mi/frame.hpp"

namespace gpudap::backend {

/// Tells where a variable is stored, from how the debugger spells its type or its address. The defaults suit a
/// debugger whose spelling does not say.
class Storage {
public:
    virtual ~Storage() = default;

    virtual std::optional<MemorySpace> space_of(std::string_view /*type*/) const { return std::nullopt; }
    virtual std::optional<MemorySpace> space_of_address(std::string_view /*value*/) const { return std::nullopt; }
    virtual std::string without_spaces(std::string_view type) const { return std::string(type); }
    /// Whether the type of every variable in a GPU's memory names a space, so that one with none is the host's.
    virtual bool names_every_space() const { return false; }

    /// Whether a cast to this type gives a pointer that the debugger takes for the host's.
    virtual bool loses_space(std::string_view /*type*/) const { return false; }
    /// Spells such a cast so that it points into the same space as the operand does. Throws Error if there is no way.
    virtual std::string cast_pointer(std::string_view type, std::string_view operand,
                                     std::string_view /*operands_type*/) const {
        return "(" + std::string(type) + ")(" + std::string(operand) + ")";
    }
    /// Whether the text holds what `cast_pointer` gives.
    virtual bool has_cast_pointer(std::string_view /*expression*/) const { return false; }

    virtual bool is_in_register(std::string_view /*type*/) const { return false; }
    /// Whether variables in registers read wrongly in the frames that called `callee`.
    virtual bool overwrites_callers_registers(const mi::Frame& /*callee*/) const { return false; }
    /// Whether a variable in two registers may be read from the wrong ones.
    virtual bool misreads_register_pairs() const { return false; }
    /// A console command whose output names the registers that a reference lies in.
    virtual std::string command_that_names_registers(std::string_view /*reference*/) const { return {}; }
    /// Finds the registers, lower first, in that output or in a refusal to give a variable's address.
    virtual std::vector<std::string> registers_named_in(std::string_view /*text*/) const { return {}; }

    /// Lists the variables in that space that lie outside any function. Throws Error if the debugger cannot.
    virtual mi::Command list_variables_in(MemorySpace space) const = 0;
    /// Says why a shared variable cannot be read by its name. The text is empty if it can.
    virtual std::string_view why_shared_is_unreadable() const { return {}; }
};

}  // namespace gpudap::backend
