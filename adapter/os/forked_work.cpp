#include "os/forked_work.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <exception>

#include "os/descriptors.hpp"

namespace gpudap::os {

ForkedWork::ForkedWork(EventLoop& loop, const std::function<void(const Report&)>& work, Report on_report,
                       std::optional<int> kept)
    : reader_(loop, start(work, kept)) {
    reader_.start([this](std::string_view bytes) { text_ += bytes; },
                  [this, on_report = std::move(on_report)] { on_report(text_); });
}

ForkedWork::~ForkedWork() {
    if (process_ <= 0) return;
    ::kill(process_, SIGKILL);
    ::waitpid(process_, nullptr, 0);
}

Descriptor ForkedWork::start(const std::function<void(const Report&)>& work, std::optional<int> kept) {
    std::array<int, 2> ends{-1, -1};
    const bool has_pipe = ::pipe2(ends.data(), O_CLOEXEC) == 0;
    Descriptor read_end(ends[0]);
    Descriptor write_end(ends[1]);
    process_ = has_pipe ? ::fork() : -1;
    if (process_ != 0) return read_end;

    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    close_all_descriptors({write_end.get(), kept.value_or(-1)});
    // A child of the work must not find one of the work's own files where it expects a standard stream.
    for (int stream = 0; stream <= STDERR_FILENO; ++stream) ::open("/dev/null", O_RDWR);
    // The loop's handlers would write to descriptors that have just been closed.
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP})
        std::signal(signal, signal == SIGCHLD ? SIG_DFL : SIG_IGN);
    try {
        work([&write_end](const std::string& text) {
            std::FILE* const pipe = ::fdopen(write_end.release(), "w");
            std::fwrite(text.data(), 1, text.size(), pipe);
            std::fclose(pipe);
        });
    } catch (const std::exception&) {
        ::_exit(EXIT_FAILURE);
    }
    ::_exit(EXIT_SUCCESS);
}

}  // namespace gpudap::os
