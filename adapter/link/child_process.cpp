#include "link/child_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "link/error.hpp"
#include "link/process_tree.hpp"

namespace gpudap::link {
namespace {

struct PipeEnds {
    Descriptor read_end;
    Descriptor write_end;
};

PipeEnds open_pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
        throw Error(ErrorId::launch_failed, "Cannot make a pipe: " + system_message() + ".");
    }
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& arguments,
                           const std::map<std::string, std::string>& extra_environment, const std::string& directory,
                           int death_signal) {
    std::vector<std::string> owned_arguments = arguments;
    std::vector<char*> argv;
    argv.reserve(owned_arguments.size() + 1);
    for (std::string& argument : owned_arguments) argv.push_back(argument.data());
    argv.push_back(nullptr);

    PipeEnds input = open_pipe();
    PipeEnds output = open_pipe();
    PipeEnds errors = open_pipe();
    // Closed by a successful exec; carries errno after a failed one.
    PipeEnds exec_failure = open_pipe();

    const pid_t parent = ::getpid();
    pid_ = ::fork();
    if (pid_ < 0) throw Error(ErrorId::launch_failed, "Cannot start a process: " + system_message() + ".");
    if (pid_ == 0) {
        ::setsid();
        ::prctl(PR_SET_PDEATHSIG, death_signal);
        if (::getppid() != parent) ::_exit(EXIT_FAILURE);
        // An ignored signal stays ignored across exec, all the way into the program under test.
        for (const int number : {SIGPIPE, SIGINT}) std::signal(number, SIG_DFL);
        ::dup2(input.read_end.get(), STDIN_FILENO);
        ::dup2(output.write_end.get(), STDOUT_FILENO);
        ::dup2(errors.write_end.get(), STDERR_FILENO);
        for (const auto& [name, value] : extra_environment) ::setenv(name.c_str(), value.c_str(), 1);
        if (directory.empty() || ::chdir(directory.c_str()) == 0) ::execv(argv[0], argv.data());
        const int code = errno;
        [[maybe_unused]] const ssize_t ignored = ::write(exec_failure.write_end.get(), &code, sizeof code);
        ::_exit(EXIT_FAILURE);
    }

    exec_failure.write_end.close();
    int code = 0;
    if (::read(exec_failure.read_end.get(), &code, sizeof code) > 0) {
        end();
        throw Error(ErrorId::launch_failed, "Cannot run " + arguments[0] + ": " + system_message(code) + ".");
    }
    input_ = std::move(input.write_end);
    output_ = std::move(output.read_end);
    errors_ = std::move(errors.read_end);
}

bool ChildProcess::has_ended() const noexcept {
    if (pid_ <= 0) return true;
    siginfo_t ended{};
    ::waitid(P_PID, static_cast<id_t>(pid_), &ended, WEXITED | WNOHANG | WNOWAIT);
    return ended.si_pid != 0;
}

void ChildProcess::signal(int number) const noexcept {
    if (pid_ > 0) ::kill(pid_, number);
}

int ChildProcess::end() noexcept {
    if (pid_ > 0) {
        // A debugger that must be killed cannot clean up, and the GPU driver's helper process would be left behind.
        if (!spares_descendants_ && !has_ended()) {
            for (const pid_t descendant : descendants_of(pid_)) ::kill(descendant, SIGKILL);
        }
        ::kill(-pid_, SIGKILL);
        while (::waitpid(pid_, &status_, 0) < 0 && errno == EINTR) {
        }
        pid_ = 0;
    }
    return status_;
}

std::string describe_exit_status(int status) {
    if (WIFSIGNALED(status)) return std::string("was ended by a signal (") + ::strsignal(WTERMSIG(status)) + ")";
    return "exited with code " + std::to_string(WEXITSTATUS(status));
}

}  // namespace gpudap::link
