#include "session/launch_site.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/registry.hpp"
#include "backend/short_names.hpp"
#include "base/error.hpp"

namespace gpudap::session {
namespace {

constexpr std::size_t most_frames_in_launch = 64;

struct HostLine {
    std::string function;
    mi::SourceLine source;
};

Task<std::optional<HostLine>> users_python_line(debugger::Debugger& debugger, mi::ThreadId thread) {
    if (!debugger.processes().has_python()) co_return std::nullopt;
    const debugger::PythonStacks::Stack stack = co_await debugger.python().stack(thread);
    auto own = std::ranges::find_if(stack.frames, &debugger::PythonFrame::is_users);
    if (own == stack.frames.end()) own = stack.frames.begin();
    if (own == stack.frames.end()) co_return std::nullopt;
    co_return HostLine{own->function, own->source};
}

std::optional<HostLine> users_native_line(debugger::Debugger& debugger, const std::vector<mi::Frame>& stack) {
    const auto own = debugger.backend().toolchain().first_users_frame(stack);
    if (own == stack.end()) return std::nullopt;
    return HostLine{backend::short_function_name(own->function), own->source.value_or(mi::SourceLine())};
}

Task<std::vector<mi::ThreadId>> threads_in_launch(debugger::Debugger& debugger) {
    co_await debugger.host_threads().refresh();
    const std::map<mi::ThreadId, std::string> threads = debugger.host_threads().names();
    std::vector<mi::ThreadId> found;
    for (const auto& [thread, name] : threads) {
        const debugger::AnyThread subject = thread;
        const debugger::Stacks::Stack stack = co_await debugger.stacks().stack(subject, most_frames_in_launch);
        if (std::ranges::any_of(stack.frames,
                                [](const mi::Frame& frame) { return backend::is_launch_function(frame.function); }))
            found.push_back(thread);
    }
    co_return found;
}

Task<std::string> describe_launch(debugger::Debugger& debugger, gpu::Diagnosis& fault) {
    const std::vector<mi::ThreadId> threads = co_await threads_in_launch(debugger);
    if (threads.size() != 1)
        co_return threads.empty()
            ? "No host thread is in a launch, so the line that launched the kernel is not known."
            : "Several host threads are in a launch, and any of them may have launched the kernel.";
    const debugger::AnyThread launcher = threads.front();
    const debugger::Stacks::Stack stack = co_await debugger.stacks().stack(launcher, most_frames_in_launch);
    std::optional<HostLine> line = co_await users_python_line(debugger, threads.front());
    if (!line) line = users_native_line(debugger, stack.frames);
    if (line) {
        fault.launch = line->source;
        co_return fmt::format("The kernel was launched in {} at {}.", line->function,
                              gpu::to_string(gpu::CodePlace{line->source}));
    }
    // PyTorch launches the kernels of a backward pass from a thread that runs no Python.
    const std::optional<HostLine> waiting = co_await users_python_line(debugger, mi::ThreadId{1});
    co_return fmt::format("The kernel was launched by host thread {}, in none of your code.{}",
                          static_cast<int>(threads.front()),
                          waiting ? fmt::format(" The main thread is in {} at {}.", waiting->function,
                                                gpu::to_string(gpu::CodePlace{waiting->source}))
                                  : "");
}

}  // namespace

Task<> add_launch_site(debugger::Debugger& debugger, gpu::Diagnosis& fault) {
    if (fault.kind != gpu::Diagnosis::Kind::fault || debugger.run().is_core_dump()) co_return;
    if (debugger.target().gpu_options.launches_block) {
        try {
            const std::string sentence = co_await describe_launch(debugger, fault);
            fault.text += "\n" + sentence;
        } catch (const Error& error) {
            if (error.is_of_link()) throw;
        }
    } else if (debugger.processes().has_python()) {
        fault.text +=
            "\nThe host has run on since the launch, so Python's stack may be at a later line. For the launch's own, "
            "run with "
            "\"launchBlocking\": true, or give triage --launch-blocking.";
    }
}

}  // namespace gpudap::session
