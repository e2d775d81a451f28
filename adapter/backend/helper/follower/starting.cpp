// A program may start another with an environment of its own making, as `env -i` does. That must stay in the job.
#include "backend/helper/follower/job.hpp"
#include "backend/helper/follower/wrappers.hpp"

namespace gpudap::backend::follower {
namespace {

using helper::as_pointer;
using Strings = const char* const*;

bool has_variable_of(Strings environment, std::string_view entry) {
    const std::string_view opening(entry.begin(), entry.begin() + (entry.find('=') + 1));
    for (Strings each = environment; each != nullptr && *each != nullptr; ++each) {
        if (std::string_view(*each).starts_with(opening)) return true;
    }
    return entry.empty();
}

/// This may run between `vfork` and `exec`, so it takes no memory but the stack's.
template <typename Start>
int start_in_job(Strings environment, const Start& start) {
    constexpr std::size_t most_entries = 1024;
    const JobEntries& job = job_entries();
    std::size_t count = 0;
    while (environment != nullptr && environment[count] != nullptr) ++count;
    if (count > most_entries || has_variable_of(environment, job.job)) return start(environment);
    auto* const entries = static_cast<const char**>(__builtin_alloca((count + 3) * sizeof(char*)));
    const char** end = std::copy_n(environment, count, entries);
    *end++ = job.job.data();  // NOLINT(bugprone-suspicious-stringview-data-usage): a NUL follows it.
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a NUL follows it.
    if (!has_variable_of(environment, job.auditors)) *end++ = job.auditors.data();
    *end = nullptr;
    return start(entries);
}

int on_execve(const char* path, Strings arguments, Strings environment) {
    return start_in_job(environment,
                        [=](Strings whole) -> int { return call_wrapped<on_execve>(path, arguments, whole); });
}

int on_execvpe(const char* name, Strings arguments, Strings environment) {
    return start_in_job(environment,
                        [=](Strings whole) -> int { return call_wrapped<on_execvpe>(name, arguments, whole); });
}

int start_with_own_environment(std::string_view function, const char* program, Strings arguments) {
    return start_in_job(*as_pointer<Strings>(find_in_libc("__environ")), [=](Strings whole) {
        return as_pointer<int(const char*, Strings, Strings)>(find_in_libc(function))(program, arguments, whole);
    });
}

bool is_own_environment_in_job() {
    return has_variable_of(*as_pointer<Strings>(find_in_libc("__environ")), job_entries().job);
}

int on_execv(const char* path, Strings arguments) {
    if (is_own_environment_in_job()) return call_wrapped<on_execv>(path, arguments);
    return start_with_own_environment("execve", path, arguments);
}

int on_execvp(const char* name, Strings arguments) {
    if (is_own_environment_in_job()) return call_wrapped<on_execvp>(name, arguments);
    return start_with_own_environment("execvpe", name, arguments);
}

template <bool SearchesPath>
int on_spawn(void* child, const char* program, void* actions, void* attributes, Strings arguments,
             Strings environment) {
    return start_in_job(environment, [=](Strings whole) -> int {
        return call_wrapped<on_spawn<SearchesPath>>(child, program, actions, attributes, arguments, whole);
    });
}

}  // namespace

Word wrap_starting(std::string_view name, Word function) {
    if (name == "execve") return wrap<on_execve>(function);
    if (name == "execvpe") return wrap<on_execvpe>(function);
    if (name == "execv") return wrap<on_execv>(function);
    if (name == "execvp") return wrap<on_execvp>(function);
    if (name == "posix_spawn") return wrap<on_spawn<false>>(function);
    return name == "posix_spawnp" ? wrap<on_spawn<true>>(function) : function;
}

}  // namespace gpudap::backend::follower
