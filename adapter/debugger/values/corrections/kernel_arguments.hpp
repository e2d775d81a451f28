#pragma once

#include <string>
#include <vector>

#include "backend/interfaces/memory.hpp"
#include "debugger/code/gpu_modules.hpp"
#include "debugger/stacks.hpp"

namespace gpudap::debugger {

/// Optimised code has no variables, but the GPU keeps a launch's arguments, and the kernel's symbol has their types.
/// Their names are lost, so they are called `arg0`, `arg1` and so on.
class KernelArguments {
public:
    KernelArguments(Selection& selection, Stacks& stacks, GpuModules& modules, const backend::Memory& memory)
        : selection_(selection), stacks_(stacks), modules_(modules), memory_(memory) {}

    struct Argument {
        std::string name;
        /// The type is empty if the kernel's symbol is not mangled.
        std::string type;
        std::string expression;
        /// This is set for what is, or may be, a pointer.
        std::optional<std::uint64_t> address;
        /// Nothing is known of its members, so it is shown as words in hexadecimal.
        bool is_opaque = false;
    };
    /// The list is empty on the host, and in a kernel that has variables.
    Task<std::vector<Argument>> of(AnyThread thread);
    /// The list is also empty in a function that the kernel has called, whose arguments are others.
    Task<std::vector<Argument>> of_frame(Context context);
    /// The result is empty unless the name is that of an argument whose type is known.
    Task<std::string> type_of(AnyThread thread, std::string name);
    /// This puts their expressions in place of their names.
    Task<std::string> spell_out(AnyThread thread, std::string expression);

private:
    Selection& selection_;
    Stacks& stacks_;
    GpuModules& modules_;
    const backend::Memory& memory_;
};

}  // namespace gpudap::debugger
