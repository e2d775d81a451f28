#include "os/child_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "base/error.hpp"
#include "os/foreground.hpp"
#include "os/process_tree.hpp"

namespace gpudap::os {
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

void send_number(const Descriptor& pipe, int number) {
    [[maybe_unused]] const ssize_t ignored = ::write(pipe.get(), &number, sizeof number);
}

/// Gives 0 once the pipe has closed.
int receive_number(const Descriptor& pipe) {
    int number = 0;
    while (::read(pipe.get(), &number, sizeof number) < 0 && errno == EINTR) {
    }
    return number;
}

}  // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& arguments,
                           const std::map<std::string, std::string>& extra_environment, const std::string& directory,
                           int death_signal, const Ward& ward) {
    std::vector<std::string> owned_arguments = arguments;
    std::vector<char*> argv;
    argv.reserve(owned_arguments.size() + 1);
    for (std::string& argument : owned_arguments) argv.push_back(argument.data());
    argv.push_back(nullptr);

    PipeEnds input = open_pipe();
    PipeEnds output = open_pipe();
    PipeEnds errors = open_pipe();
    // This pipe carries the id of the process. Then a successful exec closes it, and a failed one sends errno.
    PipeEnds progress = open_pipe();

    pid_t parent = ::getpid();
    child_ = ::fork();
    if (child_ < 0) throw Error(ErrorId::launch_failed, "Cannot start a process: " + system_message() + ".");
    if (child_ == 0) {
        if (ward.kind != Ward::Kind::none) parent = fork_under_warden(parent, ward, death_signal);
        if (ward.is_interactive) {
            ::setpgid(0, 0);
            take_foreground();
        } else {
            ::setsid();
        }
        ::prctl(PR_SET_PDEATHSIG, death_signal);
        if (::getppid() != parent) ::_exit(EXIT_FAILURE);
        send_number(progress.write_end, ::getpid());
        // An ignored signal stays ignored across exec, all the way into the program under test.
        for (const int number : {SIGPIPE, SIGINT}) std::signal(number, SIG_DFL);
        ::dup2(input.read_end.get(), STDIN_FILENO);
        ::dup2(output.write_end.get(), STDOUT_FILENO);
        ::dup2(errors.write_end.get(), STDERR_FILENO);
        for (const auto& [name, value] : extra_environment) ::setenv(name.c_str(), value.c_str(), 1);
        if (directory.empty() || ::chdir(directory.c_str()) == 0) ::execv(argv[0], argv.data());
        send_number(progress.write_end, errno);
        ::_exit(EXIT_FAILURE);
    }

    progress.write_end.close();
    pid_ = receive_number(progress.read_end);
    if (const int code = pid_ == 0 ? EAGAIN : receive_number(progress.read_end); code != 0) {
        end();
        throw Error(ErrorId::launch_failed, "Cannot run " + arguments[0] + ": " + system_message(code) + ".");
    }
    input_ = std::move(input.write_end);
    output_ = std::move(output.read_end);
    errors_ = std::move(errors.read_end);
}

bool ChildProcess::has_ended() const noexcept {
    if (child_ <= 0) return true;
    siginfo_t ended{};
    ::waitid(P_PID, static_cast<id_t>(child_), &ended, WEXITED | WNOHANG | WNOWAIT);
    return ended.si_pid != 0;
}

void ChildProcess::signal(int number) const noexcept {
    if (!has_ended()) ::kill(pid_, number);
}

void ChildProcess::spare_descendants() const {
    if (child_ != pid_) ask_warden_to_spare_descendants(child_);
}

int ChildProcess::end() noexcept {
    if (child_ <= 0) return status_;
    if (child_ != pid_) {
        ask_warden_to_end(child_);
    } else {
        for (const pid_t descendant : has_ended() ? std::vector<pid_t>() : descendants_of(pid_))
            ::kill(descendant, SIGKILL);
        ::kill(-pid_, SIGKILL);
    }
    while (::waitpid(child_, &status_, 0) < 0 && errno == EINTR) {
    }
    child_ = pid_ = 0;
    return status_;
}

std::string describe_exit_status(int status) {
    if (WIFSIGNALED(status)) return std::string("was ended by a signal (") + ::strsignal(WTERMSIG(status)) + ")";
    return "exited with code " + std::to_string(WEXITSTATUS(status));
}

}  // namespace gpudap::os
