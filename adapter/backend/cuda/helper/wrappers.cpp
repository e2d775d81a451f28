#include "backend/cuda/helper/wrappers.hpp"

#include <utility>

#include "backend/cuda/helper/allocations.hpp"
#include "backend/cuda/helper/graphs.hpp"
#include "backend/cuda/helper/launches.hpp"
#include "backend/cuda/helper/modules.hpp"
#include "backend/cuda/helper/reporting_thread.hpp"
#include "backend/cuda/helper/textures.hpp"

namespace gpudap::backend::helper {
namespace {

using Handler = Result (*)(Call&);

// The runtime gets all the driver's other functions through this one.
Result on_get_function_address(Call& call) {
    constexpr Word for_threads_stream = 2;
    const Result result = call.forward();
    if (result == success && call.word_behind(1) != 0) {
        *as_pointer<Word>(call.arguments[1]) = wrap(as_pointer<char>(call.arguments[0]), call.word_behind(1),
                                                    (call.arguments[3] & for_threads_stream) != 0);
    }
    return result;
}

/// A handler reads only those arguments that all versions of its functions have in common.
constexpr auto handlers = std::to_array<std::pair<std::string_view, Handler>>({
    {"cuGetProcAddress", on_get_function_address},

    {"cuModuleLoadData", on_load_module},
    {"cuModuleLoadDataEx", on_load_module},
    {"cuModuleLoadFatBinary", on_load_module},
    {"cuModuleLoad", on_load_module_file},
    {"cuLibraryLoadData", on_load_library},
    {"cuLibraryLoadFromFile", on_load_library_file},
    {"cuModuleUnload", on_unload},
    {"cuLibraryUnload", on_unload},
    {"cuLibraryGetModule", on_get_module_of_library},
    {"cuLibraryGetKernel", on_get_kernel_of_library},
    {"cuModuleGetFunction", on_get_function_of_module},
    {"cuKernelGetFunction", on_get_function_of_kernel},
    {"cuCtxDestroy", on_destroy_context},
    {"cuDevicePrimaryCtxReset", on_destroy_context},
    {"cuDevicePrimaryCtxRelease", on_release_primary_context},

    {"cuLaunchKernel", on_launch},
    {"cuLaunchCooperativeKernel", on_launch},
    {"cuLaunchKernelEx", on_launch_with_attributes},

    {"cuGraphInstantiate", on_instantiate_graph},
    {"cuGraphInstantiateWithFlags", on_instantiate_graph},
    {"cuGraphInstantiateWithParams", on_instantiate_graph},
    {"cuGraphExecUpdate", on_update_graph},
    {"cuGraphNodeSetEnabled", on_change_graph_node},
    {"cuGraphExecDestroy", on_destroy_graph},
    {"cuGraphLaunch", on_launch_graph},

    {"cuMemAlloc", on_allocate},
    {"cuMemAllocManaged", on_allocate},
    {"cuMemAllocHost", on_allocate},
    {"cuMemHostAlloc", on_allocate},
    {"cuMemAllocPitch", on_allocate_rows},
    {"cuMemAllocAsync", on_allocate_in_stream},
    {"cuMemAllocFromPoolAsync", on_allocate_from_pool},
    {"cuMemSetAccess", on_set_access},
    {"cuModuleGetGlobal", on_get_variable},
    {"cuLibraryGetGlobal", on_get_variable},
    {"cuMemFree", on_free},
    {"cuMemFreeHost", on_free_other},
    {"cuMemFreeAsync", on_free_other},
    {"cuMemUnmap", on_unmap},

    {"cuTexObjectCreate", on_create_texture},
    {"cuTexObjectDestroy", on_destroy_texture},
});

Handler handler_for(std::string_view name) {
    name.remove_suffix(name.size() - std::min(name.find('_'), name.size()));
    if (name.starts_with("cuGraphExec") && name.find("Set") != std::string_view::npos) return on_change_graph_node;
    const auto* const found = std::ranges::find(handlers, name, &decltype(handlers)::value_type::first);
    return found != handlers.end() ? found->second : nullptr;
}

bool loads_or_unloads(Handler handler) {
    const std::array all{on_load_module, on_load_library, on_load_module_file, on_load_library_file, on_unload};
    return std::ranges::count(all, handler) > 0;
}

bool allocates_or_frees(Handler handler) {
    const std::array all{on_allocate,   on_allocate_rows, on_allocate_in_stream, on_allocate_from_pool,
                         on_set_access, on_free,          on_free_other,         on_unmap};
    return std::ranges::count(all, handler) > 0;
}

/// Two runtimes in one program may ask for different versions of a function, so each version gets a wrapper of its own.
struct Wrapped {
    std::atomic<Word> function;
    Handler handler;
    bool uses_threads_stream;
};
constexpr std::size_t most_wrapped = 384;
std::array<Wrapped, most_wrapped> wrapped;
std::atomic<std::size_t> wrapped_count;

[[gnu::noinline]] Result handle(std::size_t index, const Arguments& arguments) {
    const Wrapped& entry = wrapped[index];
    Call call{entry.function, arguments, entry.uses_threads_stream};
    const bool has_adapter = is_debugged();
    if (has_adapter) shared().has_started = true;
    const bool is_needed =
        has_adapter || entry.handler == on_get_function_address || (loads_or_unloads(entry.handler) && gets_patches());
    const Result result = is_needed ? entry.handler(call) : call.forward();
    if (allocates_or_frees(entry.handler)) wait_for_reporting_thread();
    return result;
}

template <std::size_t Index>
Result wrapper(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k) {
    return handle(Index, {a, b, c, d, e, f, g, h, i, j, k});
}

constexpr auto wrappers = []<std::size_t... Indices>(std::index_sequence<Indices...>) {
    return std::array{wrapper<Indices>...};
}(std::make_index_sequence<most_wrapped>());

}  // namespace

// The loader may call this while it has a lock that the driver is waiting for, so it must not wait for the helper's.
Word wrap(std::string_view name, Word function, bool uses_threads_stream) {
    const Handler handler = handler_for(name);
    if (handler == nullptr) return function;
    uses_threads_stream = uses_threads_stream || name.ends_with("_ptsz");
    auto index =
        static_cast<std::size_t>(std::ranges::find_if(wrapped,
                                                      [&](const Wrapped& each) {
                                                          return each.function == function && each.handler == handler &&
                                                                 each.uses_threads_stream == uses_threads_stream;
                                                      }) -
                                 wrapped.begin());
    if (index == most_wrapped) {
        index = wrapped_count++;
        if (index >= most_wrapped) return function;
        wrapped[index].handler = handler;
        wrapped[index].uses_threads_stream = uses_threads_stream;
        wrapped[index].function = function;
    }
    return as_word(wrappers[index]);
}

}  // namespace gpudap::backend::helper
