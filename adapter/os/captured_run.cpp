#include "os/captured_run.hpp"

#include <fmt/format.h>

#include <csignal>

#include "base/error.hpp"
#include "os/child_process.hpp"
#include "os/stream.hpp"

namespace gpudap::os {

Captured run_captured(const std::vector<std::string>& arguments, std::string_view input,
                      std::chrono::seconds patience) try {
    EventLoop loop;
    const SignalWatch child_signals(loop, SIGCHLD, [&loop] { loop.stop(); });
    ChildProcess process(arguments, {});
    Captured captured;
    std::string errors;
    Writer input_writer(loop, process.take_input());
    Reader output_reader(loop, process.take_output());
    Reader error_reader(loop, process.take_errors());
    input_writer.write(input);
    output_reader.start([&captured](std::string_view bytes) { captured.text += bytes; });
    error_reader.start([&errors](std::string_view bytes) { errors += bytes; });
    Timer deadline(loop);
    deadline.start(patience, [&] {
        captured.failure = fmt::format("did not finish in {} s", patience.count());
        loop.stop();
    });
    while (captured.failure.empty() && !process.has_ended()) loop.run();
    const int status = process.end();
    output_reader.drain();
    error_reader.drain();
    captured.text += errors;
    if (status != 0 && captured.failure.empty()) captured.failure = describe_exit_status(status);
    return captured;
} catch (const Error& error) {
    return {error.what(), "could not be run"};
}

}  // namespace gpudap::os
