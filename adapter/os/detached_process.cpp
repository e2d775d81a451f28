#include "os/detached_process.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "os/descriptors.hpp"

namespace gpudap::os {

void start_detached(std::vector<std::string> arguments, std::chrono::seconds lifetime) {
    std::vector<char*> words;
    words.reserve(arguments.size() + 1);
    for (std::string& argument : arguments) words.push_back(argument.data());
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
    ::alarm(static_cast<unsigned>(lifetime.count()));
    ::execv(words[0], words.data());
    ::_exit(EXIT_FAILURE);
}

}  // namespace gpudap::os
