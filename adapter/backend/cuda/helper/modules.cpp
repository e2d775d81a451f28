#include "backend/cuda/helper/modules.hpp"

#include <utility>

#include "backend/cuda/helper/allocations.hpp"
#include "backend/cuda/helper/graphs.hpp"
#include "backend/cuda/helper/launch_order.hpp"
#include "backend/cuda/helper/probed_code.hpp"

namespace gpudap::backend::helper {
namespace {

/// Others point into these two, so nothing is ever taken out of them.
FixedList<Module, 8192> modules;
FixedList<Kernel, 65536> kernels;
FixedList<Handle, 65536> handles;
bool are_all_counts_lost = false;
Kernel unknown_kernel;

struct PatchedLibrary {
    Word handle;
    std::span<char> image;
};
FixedList<PatchedLibrary, 8192> patched_libraries;

/// Names are never freed, so they are packed into large blocks.
std::string_view lasting_name(std::string_view name) {
    static std::span<char> room;
    if (room.size() < name.size()) room = allocate(std::max<std::size_t>(name.size(), 1 << 16));
    if (room.size() < name.size()) return {};
    std::ranges::copy(name, room.begin());
    const std::string_view kept(room.data(), name.size());
    room = room.subspan(name.size());
    return kept;
}

/// The driver may give a new thing the handle of one that has gone.
void set_handle(const Handle& handle) {
    handles.remove([&handle](const Handle& each) { return each.value == handle.value; });
    if (handle.module != nullptr) handles.add(handle);
}

/// A library serves all devices, so one cubin can stand in for it only if they are alike. The result is 0 otherwise.
std::uint32_t architecture_for(bool is_library) {
    if (!is_library) return current_context() != 0 ? architecture_of(ask_driver<"cuCtxGetDevice">()) : 0;
    std::uint32_t architecture = 0;
    for (Word ordinal = ask_driver<"cuDeviceGetCount">(); ordinal-- > 0;) {
        const std::uint32_t own = architecture_of(ask_driver<"cuDeviceGet">(ordinal));
        if (architecture != 0 && own != architecture) return 0;
        architecture = own;
    }
    return architecture;
}

// The program may free its image, which a twin will be built from.
Image lasting_copy(Image image) {
    if (image.is_static) return image;
    const std::span<char> copy = allocate(image.bytes.size());
    std::copy_n(image.bytes.begin(), copy.size(), copy.data());
    return {.bytes = {copy.data(), copy.size()}, .has_variables = image.has_variables};
}

/// `from_memory` is the driver's function that takes the same arguments as the call, with an image as the second.
bool load_in_place(const Call& call, Word from_memory, std::span<char> image) {
    Call replaced{from_memory, call.arguments};
    replaced.arguments[1] = as_word(image.data());
    return !image.empty() && replaced.forward() == success;
}

// The driver copies a module's image at once, but may read a library's for as long as that is loaded.
bool load_patched(Call& call, const char* start, Word from_memory, bool is_library, bool wants_holds) {
    const std::string_view own = start != nullptr ? bytes_of_image(start) : "";
    const std::uint32_t architecture = !own.empty() ? architecture_for(is_library) : 0;
    const PatchQuestion question{architecture, wants_holds ? 1U : 0U};
    const std::span<char> patched = architecture != 0 ? ask_for_patches(own, question) : std::span<char>();
    const bool is_loaded = load_in_place(call, from_memory, patched);
    const Locked locked;
    if (is_loaded && is_library) patched_libraries.add({call.word_behind(0), patched});
    if (!is_loaded || !is_library) release(patched);
    return is_loaded;
}

Result load(Call& call, const char* start, Word from_memory, bool is_library) {
    const Image image = rebuildable_image_at(start);
    if (!is_debugged())
        return !image.has_variables && load_patched(call, start, from_memory, is_library, false) ? success
                                                                                                 : call.forward();
    Module module{.is_library = is_library};
    if (!image.bytes.empty()) {
        const Locked locked;
        module.image = lasting_copy(image);
        const bool is_wanted = fresh(image.has_variables ? shared().has_requests : shared().wants_monitors);
        if (const std::uint32_t architecture = is_wanted ? architecture_for(is_library) : 0)
            module.build = ask_for_build(image, architecture, 0, 0);
    }
    if (module.build.answer.build != 0 && !load_in_place(call, from_memory, module.build.cubin)) module.build = {};
    // Nothing searches the threads of code that has no lines, so that needs no entry holds.
    const bool is_loaded =
        module.build.answer.build != 0 || load_patched(call, start, from_memory, is_library, !image.bytes.empty());
    if (const Result result = is_loaded ? success : call.forward(); result != success) return result;

    const Locked locked;
    module.handle = call.word_behind(0);
    const bool is_followed = !module.image.bytes.empty() || fresh(shared().wants_monitors);
    set_handle({module.handle, is_followed ? modules.add(module) : nullptr});
    return success;
}

Result load_file(Call& call, std::string_view from_memory, bool is_library) {
    const std::span<char> file = map_file(as_pointer<char>(call.arguments[1]));
    // The driver has the size of a file, and would refuse one that is cut short.
    const bool is_whole = file.size() >= sizeof(Elf64_Ehdr) && bytes_of_image(file.data()).size() <= file.size();
    const Result result = load(call, is_whole ? file.data() : nullptr, find_driver_function(from_memory), is_library);
    release(file);
    return result;
}

/// The call's first argument points to the new handle, its second is the module and its third the name.
Result note_kernel(Call& call, bool is_for_any_context) {
    const Result result = call.forward();
    if (result != success) return result;
    const Locked locked;
    Module* const module = find_handle(call.arguments[1]).module;
    Kernel* kernel = nullptr;
    if (module != nullptr) {
        const std::string_view name = as_pointer<char>(call.arguments[2]);
        kernel = kernels.find([&](const Kernel& each) { return each.module == module && each.name == name; });
        if (kernel == nullptr) kernel = kernels.add({module, lasting_name(name)});
    }
    set_handle({call.word_behind(0), module, kernel, is_for_any_context});
    return result;
}

// Which memory and which modules were that context's is not worth finding out: what is forgotten costs only speed.
void forget_contexts() {
    handles.remove([](const Handle& each) { return !each.is_for_any_context && each.value != each.module->handle; });
    handles.remove([](const Handle& each) { return !each.module->is_library; });
    forget_probed_code(nullptr);
    forget_allocations();
    forget_launches();
    forget_graphs();
}

}  // namespace

Result on_load_module(Call& call) {
    return load(call, as_pointer<char>(call.arguments[1]), call.function, false);
}

Result on_load_library(Call& call) {
    return load(call, as_pointer<char>(call.arguments[1]), call.function, true);
}

Result on_load_module_file(Call& call) {
    return load_file(call, "cuModuleLoadData", false);
}

Result on_load_library_file(Call& call) {
    return load_file(call, "cuLibraryLoadData", true);
}

Result on_unload(Call& call) {
    const auto is_it = [&call](const PatchedLibrary& each) { return each.handle == call.arguments[0]; };
    std::span<char> patched;
    {
        const Locked locked;
        if (Module* const module = is_debugged() ? find_handle(call.arguments[0]).module : nullptr) {
            forget_probed_code(module);
            handles.remove([module](const Handle& each) { return each.module == module; });
            if (!module->image.is_static) release(module->image.bytes);
        }
        if (const PatchedLibrary* const found = patched_libraries.find(is_it)) patched = found->image;
        patched_libraries.remove(is_it);
    }
    const Result result = call.forward();
    if (result == success) release(patched);
    return result;
}

Result on_get_module_of_library(Call& call) {
    const Result result = call.forward();
    const Locked locked;
    if (result == success) set_handle({call.word_behind(0), find_handle(call.arguments[1]).module});
    return result;
}

Result on_get_kernel_of_library(Call& call) {
    return note_kernel(call, true);
}

Result on_get_function_of_module(Call& call) {
    return note_kernel(call, false);
}

Result on_get_function_of_kernel(Call& call) {
    const Result result = call.forward();
    const Locked locked;
    const Handle kernel = find_handle(call.arguments[1]);
    if (result == success) set_handle({call.word_behind(0), kernel.module, kernel.kernel});
    return result;
}

Result on_destroy_context(Call& call) {
    {
        const Locked locked;
        forget_contexts();
    }
    return call.forward();
}

// Only the last release ends the context, and nothing tells beforehand which that is.
Result on_release_primary_context(Call& call) {
    const Result result = call.forward();
    unsigned flags = 0;
    int is_active = 1;
    if (result == success) driver<"cuDevicePrimaryCtxGetState">(call.arguments[0], &flags, &is_active);
    const Locked locked;
    if (is_active == 0) forget_contexts();
    return result;
}

Handle find_handle(Word value) {
    const Handle* const found = handles.find([value](const Handle& each) { return each.value == value; });
    return found != nullptr ? *found : Handle{};
}

bool may_be_probed(const Handle& handle) {
    return handle.kernel != nullptr && !handle.module->image.bytes.empty();
}

void note_unmonitored(Kernel* kernel) {
    shared().monitoring_of_launch = 0;
    Kernel& listed = kernel != nullptr ? *kernel : unknown_kernel;
    if (!fresh(shared().wants_monitors) || std::exchange(listed.is_listed_as_unmonitored, true)) return;
    for (const char letter : listed.name) shared().unmonitored_kernels.add(letter);
    shared().unmonitored_kernels.add('\0');
}

void lose_all_counts() {
    are_all_counts_lost = true;
}

std::uint32_t count_launch(Kernel& kernel) {
    ++kernel.launches;
    return kernel.has_lost_count || are_all_counts_lost ? 0 : kernel.launches;
}

std::uint32_t architecture_of(Word device) {
    constexpr int major = 75;
    constexpr int minor = 76;
    return static_cast<std::uint32_t>((ask_driver<"cuDeviceGetAttribute">(major, device) * 10) +
                                      ask_driver<"cuDeviceGetAttribute">(minor, device));
}

}  // namespace gpudap::backend::helper
