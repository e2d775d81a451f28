#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backend/backend.hpp"
#include "debugger/code/gpu_code.hpp"
#include "debugger/selection.hpp"
#include "debugger/stacks.hpp"
#include "debugger/values/variable.hpp"

namespace gpudap::debugger {

/// A warp runs on after a fault, and an assert's handler does not keep its callers' registers. This class finds the
/// variables whose registers may no longer hold what they did at the failure. It reads nothing at any other stop.
class OverwrittenVariables {
public:
    /// `fault` is the debugger's record of the latest halt, which changes.
    OverwrittenVariables(Selection& selection, Stacks& stacks, GpuCode& code, const backend::Backend& backend,
                         const std::optional<backend::Fault>& fault)
        : selection_(selection), stacks_(stacks), code_(code), backend_(backend), fault_(fault) {}

    struct Loss {
        std::string name;
        /// This is a clause such as "overwritten by the assert's handler".
        std::string reason;
        /// This is set if a recording does not say where the variable lies, and names what may have overwritten it.
        std::string suspect;
    };
    /// A local that no expression reaches is taken to be in any register.
    Task<std::vector<Loss>> among(Context context, std::vector<Variable> locals);
    /// This looks at the locals that an expression names.
    Task<std::optional<Loss>> first_in(Context context, std::string expression);

    bool may_be_in_register(const Variable& local) const;
    void forget() { damage_.clear(); }

private:
    using Registers = std::bitset<256>;
    struct Damage {
        Registers registers;
        /// This is empty after a fault.
        std::string handler;
    };

    Task<Damage> damage_in(Context context);
    Task<Registers> unsaved_below(Context context);
    Task<Registers> changed_since_fault(Context context, std::vector<mi::Frame> stack);
    Task<Registers> changed_since_return(AnyThread thread, mi::Frame frame);
    Task<CodePaths::Indices> run_since_same_call(AnyThread thread, mi::Frame caller);
    Registers written_by(const CodePaths& function, const CodePaths::Indices& instructions) const;

    Selection& selection_;
    Stacks& stacks_;
    GpuCode& code_;
    const backend::Backend& backend_;
    const std::optional<backend::Fault>& fault_;
    std::map<std::string, Damage> damage_;
};

}  // namespace gpudap::debugger
