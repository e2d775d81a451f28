#include "gpu/threads/thread_facts.hpp"

#include <optional>

#include "backend/generated_names.hpp"
#include "backend/short_names.hpp"
#include "gpu/threads/geometry.hpp"
#include "gpu/views/thread_locations.hpp"

namespace gpudap::gpu {

// An editor's list of threads is narrow, and the coordinates matter more than the kernel's namespaces.
std::string thread_name(const std::string& kernel, const backend::GpuThread& thread) {
    constexpr std::size_t widest_kernel_name = 24;
    return backend::fitted_name(kernel, widest_kernel_name) + " " + describe_position(thread);
}

Task<std::string> name_of(debugger::Debugger& debugger, backend::GpuThread thread) {
    const std::optional<backend::Kernel> kernel = co_await find_kernel(debugger, thread);
    const bool named = kernel && !kernel->name.empty();
    co_return thread_name(named ? kernel->name : "kernel " + std::to_string(thread.kernel), thread);
}

Task<std::vector<debugger::Variable>> facts_about(debugger::Debugger& debugger, backend::GpuThread thread, int frame) {
    const std::optional<backend::Kernel> kernel = co_await find_kernel(debugger, thread);
    const backend::GpuPlace place = co_await debugger.selection().locate(thread);

    std::vector<debugger::Variable> facts{{"blockIdx", mi::to_string(thread.block)},
                                          {"threadIdx", mi::to_string(thread.thread)}};
    if (place.cluster) facts.push_back({"clusterIdx", mi::to_string(*place.cluster)});
    if (place.cluster_dim) facts.push_back({"clusterDim", mi::to_string(*place.cluster_dim)});
    if (kernel) {
        facts.push_back({"gridDim", mi::to_string(kernel->grid_dim)});
        facts.push_back({"blockDim", mi::to_string(kernel->block_dim)});
        facts.push_back({"warp", std::to_string(warp_of(thread.thread, *kernel))});
        facts.push_back({"lane", std::to_string(lane_of(thread.thread, *kernel))});
    }
    facts.push_back({"kernel", std::to_string(thread.kernel)});
    facts.push_back({"device", std::to_string(thread.device)});
    if (place.sm) facts.push_back({"SM", std::to_string(*place.sm)});
    if (place.slot) facts.push_back({"slot", std::to_string(*place.slot)});
    if (place.is_masked) facts.push_back({"state", "inactive: the stack shows where its warp is"});
    if (kernel && !thread_name(kernel->name, thread).starts_with(kernel->whole_name + " "))
        facts.push_back({"kernel name", backend::whole_function_name(kernel->whole_name)});
    const debugger::AnyThread subject = thread;
    const auto level = static_cast<std::size_t>(frame);
    const debugger::Stacks::Stack stack = co_await debugger.stacks().stack(subject, level + 1);
    const std::string function =
        level < stack.frames.size() ? backend::whole_function_name(stack.frames[level].function) : "";
    if (function != backend::short_function_name(function)) facts.push_back({"function", function});
    co_return facts;
}

}  // namespace gpudap::gpu
