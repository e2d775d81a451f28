// This is the helper's side of all that it shares with the adapter.
#pragma once

#include <span>
#include <string_view>

#include "backend/cuda/helper/images.hpp"
#include "backend/cuda/helper/shared_memory.hpp"

namespace gpudap::backend::helper {

/// The path is that of the helper library. The result says whether the adapter is there.
bool connect_to_adapter(const char* library_path);
/// This does the same with the path of the shared memory itself.
bool map_shared_memory(const char* path);
bool is_debugged();
/// Only a process that is debugged may use the memory.
SharedMemory& shared();

/// The adapter and the GPU change shared words at any time.
template <typename Value>
Value fresh(const Value& value) {
    return *static_cast<const volatile Value*>(&value);
}

/// This gives the address at which the current context sees `GpuVisibleMemory`, or 0 if it cannot.
Word map_for_gpu();

/// This gives the adapter a halt in which to set its gates, or to take those of a build away.
void halt_for_gates(std::uint32_t leaving_build = 0);

void find_patch_socket(char** environment);
bool gets_patches();
/// The result is an image to load in place of this one, and is empty if there is none.
std::span<char> ask_for_patches(std::string_view image, PatchQuestion question);

struct Build {
    BuildAnswer answer{};
    /// These are in the form in which the adapter sends them.
    std::span<char> variables;
    std::span<char> cubin;

    template <typename Visit>
    void for_each_variable(const Visit& visit) const {
        for (std::size_t at = 0; at < variables.size(); at += std::string_view(&variables[at]).size() + 1)
            visit(static_cast<VariableKind>(variables[at]), &variables[at + 1]);
    }
};

/// `loaded` is the module whose variables a twin is to use, and is 0 if the build is to be loaded in its place. If
/// anything fails, the answer is to keep the code that runs now.
Build ask_for_build(const Image& image, std::uint32_t architecture, std::uint32_t latest_request, Word loaded);

}  // namespace gpudap::backend::helper
