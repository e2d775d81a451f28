#include "os/detached_process.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "os/descriptors.hpp"

namespace gpudap::os {

void start_detached(Errand errand) {
    std::vector<char*> words;
    words.reserve(errand.arguments.size() + 1);
    for (std::string& argument : errand.arguments) words.push_back(argument.data());
    words.push_back(nullptr);

    if (const pid_t child = ::fork(); child != 0) {
        if (child > 0) ::waitpid(child, nullptr, 0);
        return;
    }
    ::setsid();
    // The client kills the adapter's process group, or its whole tree, as soon as the session has ended.
    if (::fork() != 0) ::_exit(EXIT_SUCCESS);
    close_all_descriptors();
    for (int stream = 0; stream <= STDERR_FILENO; ++stream) ::open("/dev/null", O_RDWR);
    for (const auto& [name, value] : errand.extra_environment) ::setenv(name.c_str(), value.c_str(), 1);
    if (!errand.directory.empty() && ::chdir(errand.directory.c_str()) != 0) ::_exit(EXIT_FAILURE);
    ::alarm(static_cast<unsigned>(errand.lifetime.count()));
    ::execv(words[0], words.data());
    ::_exit(EXIT_FAILURE);
}

}  // namespace gpudap::os
