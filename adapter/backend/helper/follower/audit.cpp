// The dynamic loader loads the follower because LD_AUDIT names it, and tells it of each library and each binding.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/cuda/helper/adapter.hpp"
#include "backend/cuda/helper/driver.hpp"
#include "backend/cuda/helper/reporting_thread.hpp"
#include "backend/cuda/helper/wrappers.hpp"
#include "backend/helper/follower/job.hpp"
#include "backend/helper/follower/static_tls.hpp"
#include "backend/helper/follower/wrappers.hpp"
#include "backend/helper/libraries.hpp"

extern "C" {
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): the debugger sets it.
[[gnu::visibility("default")]] std::array<char, gpudap::backend::helper::path_room> gpu_dap_invitation;
}

namespace gpudap::backend::follower {
namespace {

using helper::last_part_of;

constexpr std::string_view cuda_driver = "libcuda.so";
constexpr std::string_view hip_runtime = "libamdhip64.so";

const link_map* executable = nullptr;
const link_map* libc = nullptr;
bool is_starting = true;
const link_map* helped_driver = nullptr;

[[gnu::constructor]] void start(int argument_count, char** arguments, char** environment) {
    join_job(environment);
    helper::find_patch_socket(environment);
    note_start(argument_count, arguments, environment);
}

/// Before glibc 2.34, libpthread has its own copies of the functions that wait.
bool is_libc(const link_map& library) {
    const std::string_view name = last_part_of(library.l_name);
    return name.starts_with("libc.so") || name.starts_with("libpthread.so");
}

bool is_cuda_driver(const link_map& library) {
    return last_part_of(library.l_name).starts_with(cuda_driver);
}

int on_prctl(int option, Word first, Word second, Word third, Word fourth) {
    if (option == PR_SET_PTRACER) note_programs_ptracer(first);
    return call_wrapped<on_prctl>(option, first, second, third, fourth);
}

void wait_for_debugger_and_helper(std::string_view driver) {
    if (!wait_for_debugger(driver) || helper::fresh(gpu_dap_invitation[0]) == '\0') return;
    helper::map_shared_memory(gpu_dap_invitation.data());
    gpu_dap_invitation[0] = '\0';
}

/// A forked child has the driver already, so it waits at its first call instead.
template <int Function>
int on_first_call(Word first, Word second, Word third, Word fourth, Word fifth) {
    wait_for_debugger_and_helper(cuda_driver);
    return call_wrapped<on_first_call<Function>>(first, second, third, fourth, fifth);
}

Word wrap_driver(std::string_view name, Word function) {
    if (name == "cuInit") return wrap<on_first_call<0>>(function);
    if (name == "cuGetProcAddress") return wrap<on_first_call<1>>(function);
    return name == "cuGetProcAddress_v2" ? wrap<on_first_call<2>>(function) : function;
}

Word wrap_libc(std::string_view name, Word function) {
    return name == "prctl" ? wrap<on_prctl>(function) : wrap_starting(name, wrap_waiting(name, function));
}

/// The loader tells nobody of the bindings of code that was built with -fno-plt, as conda's and Rust's is. So before
/// any are made, this changes the addresses in this process's copy of libc's table of symbols.
void redirect_exports_of(const link_map& library) {
    const long memory = helper::system_call(SYS_openat, AT_FDCWD, "/proc/self/mem", O_WRONLY | O_CLOEXEC);
    const helper::ExportedNames names(library);
    for (const Elf64_Sym& symbol : helper::symbols_of(library)) {
        const Word value = wrap_libc(names.of(symbol), library.l_addr + symbol.st_value) - library.l_addr;
        if (value != symbol.st_value) helper::system_call(SYS_pwrite64, memory, &value, sizeof value, &symbol.st_value);
    }
    helper::system_call(SYS_close, memory);
}

/// A debugger that attaches once the driver has begun to load or to start crashes, or never finishes.
void wait_before_driver(const char* path) {
    for (const std::string_view driver : {cuda_driver, hip_runtime}) {
        const std::string_view name = last_part_of(path);
        // The loader first gives the bare name, and then each place where it looks.
        const bool is_place = name.data() != path;
        if (is_place && name.starts_with(driver) && helper::system_call(SYS_faccessat, AT_FDCWD, path, R_OK) == 0)
            wait_for_debugger_and_helper(driver);
    }
}

unsigned note_library(const link_map& library, Lmid_t space) {
    if (space != LM_ID_BASE || job_entries().job.empty()) return 0;
    if (executable == nullptr && *library.l_name == '\0') executable = &library;
    if (is_starting && executable != nullptr && executable != &library) make_room_for_tls(library, *executable);
    if (libc == nullptr && last_part_of(library.l_name).starts_with("libc.so")) {
        libc = &library;
        redirect_exports_of(library);
    }
    if (is_cuda_driver(library) && helped_driver == nullptr) {
        helper::use_driver(library);
        if (helper::is_driver_new_enough()) helped_driver = &library;
    }
    // Any library may stand in for the functions that the reporting thread calls, as a sanitizer's does.
    return is_libc(library) || is_cuda_driver(library) ? LA_FLG_BINDTO : LA_FLG_BINDFROM | LA_FLG_BINDTO;
}

Word bind(const link_map& caller, const link_map& definer, std::string_view name, Word function) {
    if (libc == nullptr || is_cuda_driver(caller)) return function;
    if (helper::has_reporting_thread(caller)) return helper::wrap_for_reporting_thread(name, function);
    if (is_libc(definer)) return wrap_libc(name, function);
    // The helper only passes calls on until a debugger has invited it, which in a forked child comes later.
    if (&definer == helped_driver) function = helper::wrap(name, function);
    return is_cuda_driver(definer) ? wrap_driver(name, function) : function;
}

}  // namespace

Word find_in_libc(std::string_view name) {
    const Word copy = name == "__environ" && executable != nullptr ? helper::find_symbol(*executable, name) : 0;
    return copy != 0 ? copy : helper::find_symbol(*libc, name);
}

}  // namespace gpudap::backend::follower

namespace follower = gpudap::backend::follower;
using gpudap::backend::helper::as_pointer;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-non-const-parameter): <link.h> has
// these.
#pragma GCC visibility push(default)
extern "C" {

unsigned la_version(unsigned version) {
    return std::min(version, 2U);
}

char* la_objsearch(const char* name, std::uintptr_t* /*cookie*/, unsigned /*stage*/) {
    follower::wait_before_driver(name);
    return const_cast<char*>(name);  // NOLINT(cppcoreguidelines-pro-type-const-cast): <link.h> asks for it.
}

void la_activity(std::uintptr_t* /*cookie*/, unsigned flag) {
    if (flag == LA_ACT_CONSISTENT && follower::libc != nullptr) follower::is_starting = false;
}

unsigned la_objopen(link_map* library, Lmid_t space, std::uintptr_t* /*cookie*/) {
    return follower::note_library(*library, space);
}

// A cookie is the library's `link_map` unless an auditor changes it.
std::uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned /*index*/, std::uintptr_t* caller, std::uintptr_t* definer,
                            unsigned* /*flags*/, const char* name) {
    return follower::bind(*as_pointer<link_map>(*caller), *as_pointer<link_map>(*definer), name, symbol->st_value);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-non-const-parameter)
