// Probed code is either the module that the program has loaded, or a *twin* of it. A twin is built when a condition
// comes after the module has loaded. It is launched in the module's place, and uses the module's own variables.
#pragma once

#include "backend/cuda/helper/modules.hpp"

namespace gpudap::backend::helper {

/// This is one build in one context.
struct ProbedCode {
    struct ConstantCopy {
        Word to;
        Word from;
        std::size_t size;
    };

    /// This is a `CUmodule`.
    Word module = 0;
    bool is_twin = false;
    /// This is the address of its `ModuleState`.
    Word state = 0;
    /// These are `monitoring` bits.
    std::uint32_t monitoring = 0;
    StackGrowth stack_growth{};
    /// A kernel reads constants from its own module's bank, so a twin gets a copy of each before it runs.
    std::span<ConstantCopy> constants;
    /// The table of ranges was last sent in this version, and through this stream.
    std::uint64_t table_version = 0;
    Word table_stream = 0;
};

struct ProbedFunction {
    /// This is null if the kernel is to run with no probes.
    ProbedCode* code = nullptr;
    Word function = 0;
};

// These need the lock.
/// This gives what to launch for a kernel in the current context, with the latest probes and with its gates set.
ProbedFunction prepare_kernel(const Handle& handle, Word context);
/// This puts into the stream all that the code needs before it runs. The result is false if that has failed.
bool send_state(ProbedCode& code, Word context, Word stream, Word host_memory, std::uint32_t launch);
/// The module is about to be unloaded. Null stands for all.
void forget_probed_code(const Module* module);

}  // namespace gpudap::backend::helper
