// The helper follows each module that can be built again, and the handles by which the program names its kernels. A
// module whose probes are known when it loads is replaced there and then. While monitors are wanted it follows the
// other modules too, to name the kernels that have none.
#pragma once

#include "backend/cuda/helper/adapter.hpp"
#include "backend/cuda/helper/driver.hpp"

namespace gpudap::backend::helper {

struct Module {
    /// This is a `CUlibrary`, or a `CUmodule`.
    Word handle = 0;
    bool is_library = false;
    /// This is the program's own, and is empty if it cannot be built again.
    Image image;
    /// The build was loaded in place of the image, unless its number is 0.
    Build build;
};

struct Kernel {
    Module* module = nullptr;
    std::string_view name;
    std::uint32_t launches = 0;
    /// It has been launched in a way that cannot be counted.
    bool has_lost_count = false;
    bool is_listed_as_unmonitored = false;
};

struct Handle {
    Word value = 0;
    Module* module = nullptr;
    /// This is null for a handle of the module itself.
    Kernel* kernel = nullptr;
    /// A `CUkernel` stands for the function in whichever context is current.
    bool is_for_any_context = false;
};

Result on_load_module(Call& call);
Result on_load_library(Call& call);
Result on_load_module_file(Call& call);
Result on_load_library_file(Call& call);
Result on_unload(Call& call);
Result on_get_module_of_library(Call& call);
Result on_get_kernel_of_library(Call& call);
Result on_get_function_of_module(Call& call);
Result on_get_function_of_kernel(Call& call);
Result on_destroy_context(Call& call);
Result on_release_primary_context(Call& call);

// The rest need the lock.
/// The result has no module if the helper does not follow it.
Handle find_handle(Word value);
/// Some request, now or later, may change how the handle's kernel is launched.
bool may_be_probed(const Handle& handle);
/// The kernel is about to run with no monitors. Null stands for one that the helper does not follow.
void note_unmonitored(Kernel* kernel);
/// A kernel may have been launched unseen.
void lose_all_counts();
/// This gives the number of a new launch of the kernel, or 0 if that is unknown.
std::uint32_t count_launch(Kernel& kernel);
/// This is 90 for sm_90.
std::uint32_t architecture_of(Word device);

}  // namespace gpudap::backend::helper
