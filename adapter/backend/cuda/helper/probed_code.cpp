#include "backend/cuda/helper/probed_code.hpp"

#include "backend/cuda/helper/allocations.hpp"

namespace gpudap::backend::helper {
namespace {

/// A thread's local memory is a window of 16 MiB, with the stack at its top.
constexpr std::uint32_t end_of_local_memory = 1 << 24;

struct ModuleInContext {
    Module* module;
    Word context;
    /// This is the program's own `CUmodule`, or 0 until it is needed.
    Word loaded;
    std::uint32_t latest_request;
    ProbedCode* code;
};

struct LoadedFunction {
    const Kernel* kernel;
    const ProbedCode* code;
    Word function;
};

struct StackLimit {
    Word context;
    Word programs_own;
    Word latest_seen;
};

FixedList<StackLimit, 256> stack_limits;
FixedList<ModuleInContext, 8192> modules_in_contexts;
/// A launch that is on its way may still point to an earlier twin, so none is ever taken out or unloaded.
FixedList<ProbedCode, 8192> probed_code;
FixedList<LoadedFunction, 65536> loaded_functions;
ModuleState state_to_send;
std::size_t states_listed = 0;

Word loaded_module(ModuleInContext& entry) {
    const Module& module = *entry.module;
    if (entry.loaded == 0)
        entry.loaded = module.is_library ? ask_driver<"cuLibraryGetModule">(module.handle) : module.handle;
    return entry.loaded;
}

/// The result is null if the code cannot be used.
ProbedCode* adopt(ModuleInContext& entry, const Build& build, Word module) {
    if (module == 0) return nullptr;
    ProbedCode code{module, module != entry.loaded, ask_driver<"cuModuleGetGlobal_v2">(0, module, ModuleState::symbol),
                    build.answer.monitoring, build.answer.stack_growth};
    auto* const copies = reinterpret_cast<ProbedCode::ConstantCopy*>(
        allocate(code.is_twin ? build.variables.size() * sizeof(ProbedCode::ConstantCopy) : 0).data());
    bool is_usable = code.state != 0;
    build.for_each_variable([&](VariableKind kind, const char* name) {
        std::size_t size = 0;
        const Word address = ask_driver<"cuModuleGetGlobal_v2">(&size, entry.loaded, name);
        if (address != 0) add_readable({address, size}, entry.context, entry.module);
        if (!code.is_twin || kind != VariableKind::constant) return;
        const Word own = ask_driver<"cuModuleGetGlobal_v2">(0, module, name);
        is_usable = is_usable && address != 0 && own != 0 && copies != nullptr;
        if (!is_usable) return;
        copies[code.constants.size()] = {own, address, size};
        code.constants = {copies, code.constants.size() + 1};
        add_readable({own, size}, entry.context, entry.module);
    });
    return is_usable ? probed_code.add(code) : nullptr;
}

void build_twin(ModuleInContext& entry) {
    if (loaded_module(entry) == 0) return;
    const Build build = ask_for_build(entry.module->image, architecture_of(ask_driver<"cuCtxGetDevice">()),
                                      entry.latest_request, entry.loaded);
    entry.latest_request = build.answer.latest_request;
    if (build.answer.build == 0) return;
    if (ProbedCode* const twin = adopt(entry, build, ask_driver<"cuModuleLoadData">(build.cubin.data())))
        entry.code = twin;
}

ModuleInContext* entry_for(Module& module, Word context) {
    ModuleInContext* entry = modules_in_contexts.find(
        [&](const ModuleInContext& each) { return each.module == &module && each.context == context; });
    if (entry != nullptr) return entry;
    entry = modules_in_contexts.add({&module, context, 0, module.build.answer.latest_request, nullptr});
    if (entry != nullptr && module.build.answer.build != 0)
        entry->code = adopt(*entry, module.build, loaded_module(*entry));
    return entry;
}

/// These are the size of dynamic shared memory, its share of the cache, and five settings for clusters.
bool copy_attributes(Word from, Word to) {
    return std::ranges::all_of(std::array{8, 9, 11, 12, 13, 14, 15}, [=](int attribute) {
        const Word value = ask_driver<"cuFuncGetAttribute">(attribute, from);
        return value == ask_driver<"cuFuncGetAttribute">(attribute, to) ||
               driver<"cuFuncSetAttribute">(to, attribute, value);
    });
}

// The debugger sees a function only once it is loaded, which the driver would leave until the launch.
Word load_function(const Kernel& kernel, const ProbedCode& code, Word own) {
    const LoadedFunction* const known =
        loaded_functions.find([&](const LoadedFunction& each) { return each.kernel == &kernel && each.code == &code; });
    if (known != nullptr) return known->function;
    const Word function =
        code.is_twin ? ask_driver<"cuModuleGetFunction">(code.module, ask_driver<"cuFuncGetName">(own)) : own;
    if (loaded_functions.add({&kernel, &code, function}) != nullptr && function != 0 && driver<"cuFuncLoad">(function))
        halt_for_gates();
    return function;
}

// The program may set its limit at any time, so any that the helper has not set is the program's.
bool raise_stack_limit(StackGrowth growth, Word context) {
    constexpr int stack_size = 0;
    constexpr Word largest_stack = Word{500} * 1024;
    if (growth.factor == 0) return true;
    StackLimit* limit = stack_limits.find([context](const StackLimit& each) { return each.context == context; });
    if (limit == nullptr) limit = stack_limits.add({context, 0, 0});
    if (limit == nullptr) return false;
    const Word present = ask_driver<"cuCtxGetLimit">(stack_size);
    if (present != limit->latest_seen) *limit = {context, present, present};
    const Word wanted = std::min((limit->programs_own * growth.factor) + growth.extra, largest_stack);
    if (wanted <= present) return true;
    if (!driver<"cuCtxSetLimit">(stack_size, wanted)) return false;
    limit->latest_seen = ask_driver<"cuCtxGetLimit">(stack_size);
    return true;
}

}  // namespace

ProbedFunction prepare_kernel(const Handle& handle, Word context) {
    if (!handle.module->image.has_variables && !fresh(shared().wants_monitors)) return {};
    ModuleInContext* const entry = entry_for(*handle.module, context);
    if (entry == nullptr) return {};
    if (fresh(shared().has_requests) && entry->latest_request != fresh(shared().latest_request)) build_twin(*entry);
    ProbedCode* const code = entry->code;
    if (code == nullptr || !raise_stack_limit(code->stack_growth, context)) return {};
    const Word own = handle.is_for_any_context ? ask_driver<"cuKernelGetFunction">(handle.value) : handle.value;
    // Loading the program's own function later on could change which of a breakpoint's places are enabled.
    if (own == 0 || (code->is_twin && !driver<"cuFuncLoad">(own))) return {};
    const Word function = load_function(*handle.kernel, *code, own);
    if (function == 0 || (code->is_twin && !copy_attributes(own, function))) return {};
    return {code, function};
}

bool send_state(ProbedCode& code, Word context, Word stream, Word host_memory, std::uint32_t launch) {
    const auto send = [&](std::size_t offset, std::size_t size) {
        return driver<"cuMemcpyHtoDAsync_v2">(code.state + offset, as_word(&state_to_send) + offset, size, stream);
    };
    const std::size_t requests = fresh(shared().latest_request) + 1;
    state_to_send.host_memory = host_memory;
    state_to_send.stack_end = end_of_local_memory;
    state_to_send.launch = launch;
    state_to_send.first_texture_key = Texture::first_key_of(current_device());
    state_to_send.watches = watch_table_of(shared());
    auto& states = shared().monitored_states;
    shared().monitoring_of_launch = code.monitoring;
    if (code.monitoring != 0 && std::ranges::count(states, code.state) == 0)
        states[states_listed++ % states.size()] = code.state;
    std::copy_n(shared().lines_allowed.begin(), requests, state_to_send.lines_left.begin());
    bool is_sent = send(0, offsetof(ModuleState, lines_left) + (requests * sizeof(std::int32_t)));

    if (code.table_version != readable_version() || code.table_stream != stream) {
        ModuleState::Table& table = state_to_send.readable;
        list_readable(context, table);
        const std::size_t ranges = std::max<std::size_t>(table.count, 1);
        is_sent =
            is_sent && send(offsetof(ModuleState, readable), sizeof table.count + (ranges * sizeof table.ranges[0]));
        code.table_version = readable_version();
        code.table_stream = is_sent ? stream : 0;
    }
    return is_sent && std::ranges::all_of(code.constants, [stream](const ProbedCode::ConstantCopy& copy) {
               return driver<"cuMemcpyDtoDAsync_v2">(copy.to, copy.from, copy.size, stream);
           });
}

// A breakpoint at a gate's bare address would stay there, in whatever code came next.
void forget_probed_code(const Module* module) {
    const auto goes = [module](const ModuleInContext& each) { return module == nullptr || each.module == module; };
    const bool has_probes = modules_in_contexts.find([&](const ModuleInContext& each) {
        return goes(each) && each.code != nullptr;
    }) != nullptr;
    const std::uint32_t leaving = module != nullptr ? module->build.answer.build : SharedMemory::every_build;
    if (has_probes && leaving != 0) halt_for_gates(leaving);
    // The adapter writes to these addresses, which the driver may now give to a buffer.
    for (const ModuleInContext& each : modules_in_contexts) {
        if (goes(each) && each.code != nullptr) std::ranges::replace(shared().monitored_states, each.code->state, 0);
    }
    modules_in_contexts.remove(goes);
    if (module != nullptr) forget_readable_of(module);
}

}  // namespace gpudap::backend::helper
