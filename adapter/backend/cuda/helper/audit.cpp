// The dynamic loader loads the helper because LD_AUDIT names it, and tells it of each library and each binding.
#include <fcntl.h>
#include <link.h>
#include <sys/syscall.h>

#include "backend/cuda/helper/adapter.hpp"
#include "backend/cuda/helper/driver.hpp"
#include "backend/cuda/helper/reporting_thread.hpp"
#include "backend/cuda/helper/wrappers.hpp"
#include "backend/helper/libraries.hpp"

namespace gpudap::backend::helper {
namespace {

std::array<char, path_room> own_path;
const link_map* loaded_driver = nullptr;

/// The debugger starts the program through a shell, and that may start it through a script.
bool is_only_a_launcher() {
    std::array<char, 4096> path{};
    system_call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path.data(), path.size() - 1);
    const std::array<std::string_view, 5> launchers{"sh", "dash", "bash", "busybox", "env"};
    return std::ranges::count(launchers, last_part_of(path.data())) > 0;
}

// The adapter has put the helper first in the list. The program and its children get the list as the user had it.
[[gnu::constructor]] void leave_environment(int /*argument_count*/, char** /*arguments*/, char** environment) {
    constexpr std::string_view opening = "LD_AUDIT=";
    char** entry = environment;
    while (*entry != nullptr && !std::string_view(*entry).starts_with(opening)) ++entry;
    if (*entry == nullptr) return;
    char* const list = *entry + opening.size();
    const std::string_view all = list;
    const std::size_t own_size = std::min(all.find(':'), all.size());
    std::copy_n(list, std::min(own_size, own_path.size() - 1), own_path.data());
    if (is_only_a_launcher()) return;
    if (own_size < all.size()) {
        // The loader has yet to read the rest of the list, so that stays where it is.
        const std::span<char> copy = allocate(opening.size() + all.size());
        if (copy.empty()) return;
        std::copy(list + own_size + 1, list + all.size(), std::ranges::copy(opening, copy.data()).out);
        *entry = copy.data();
    } else {
        for (; *entry != nullptr; ++entry) entry[0] = entry[1];
    }
}

}  // namespace
}  // namespace gpudap::backend::helper

namespace helper = gpudap::backend::helper;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-non-const-parameter): <link.h> has
// these.
#pragma GCC visibility push(default)
extern "C" {

// Before version 2, which came with glibc 2.35, an auditor slows every call between libraries. 0 has the loader drop
// it.
unsigned la_version(unsigned version) {
    return version >= 2 ? 2 : 0;
}

unsigned la_objopen(link_map* library, Lmid_t /*space*/, std::uintptr_t* /*cookie*/) {
    // Any library may stand in for libc's functions, as a sanitizer's does.
    if (!helper::last_part_of(library->l_name).starts_with("libcuda.so")) return LA_FLG_BINDFROM | LA_FLG_BINDTO;
    if (helper::loaded_driver != nullptr) return 0;
    helper::use_driver(*library);
    if (!helper::is_driver_new_enough() || !helper::connect_to_adapter(helper::own_path.data())) return 0;
    helper::loaded_driver = library;
    helper::shared().has_started = true;
    return LA_FLG_BINDTO;
}

// A cookie is the library's `link_map` unless an auditor changes it.
std::uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned /*index*/, std::uintptr_t* caller, std::uintptr_t* definer,
                            unsigned* /*flags*/, const char* name) {
    const link_map* const user = helper::as_pointer<link_map>(*caller);
    if (helper::has_reporting_thread(*user)) return helper::wrap_for_reporting_thread(name, symbol->st_value);
    // The driver's calls of its own functions are none of the program's.
    const bool is_wanted =
        helper::as_pointer<link_map>(*definer) == helper::loaded_driver && user != helper::loaded_driver;
    return is_wanted ? helper::wrap(name, symbol->st_value) : symbol->st_value;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-non-const-parameter)
