#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "backend/cuda/probes/debug_info/debug_info.hpp"

namespace gpudap::backend::probes {

/// An argument is the same in all threads of a launch, whatever the kernel does to its copies.
struct LaunchArgument {
    /// This counts the kernel's parameters from 0.
    std::size_t index = 0;
    expr::Type type = expr::Type::unsigned_int;
};

struct IndexFormula {
    /// This C++ expression has the variable's type and value. It names only coordinates, and the keys of `arguments`.
    std::string text;
    std::map<std::string, LaunchArgument> arguments;
};

/// This follows an integer variable back through the instructions that compute it. There is a formula only if each
/// register on the way is set by one instruction alone, from coordinates, arguments and constants. So a formula holds
/// in every thread and in every pass of a loop, once the variable has been assigned.
std::optional<IndexFormula> prove_index(const DebugInfo& debug_info, std::size_t instruction,
                                        std::string_view variable);

}  // namespace gpudap::backend::probes
