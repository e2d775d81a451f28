#pragma once

#include <string>
#include <vector>

#include "link/child_process.hpp"
#include "link/event_loop.hpp"
#include "link/link.hpp"
#include "link/stream.hpp"
#include "link/terminal.hpp"
#include "mi/parser.hpp"

namespace gpudap::link {

/// A debugger that runs as a child process, with a terminal for its program.
class ProcessLink final : public Link {
public:
    /// Throws Error if the debugger cannot be run.
    ProcessLink(EventLoop& loop, const std::string& debugger_path, const std::vector<std::string>& debugger_arguments);

    void start(Listener& listener) override;
    void send(mi::Token first_token, std::span<const Request> requests) override;
    void hold_program_output(bool held) override { program_output_.hold(held); }
    void close() override;

private:
    void receive(std::string_view bytes);
    void deliver_lines();
    void finish();

    Terminal terminal_;
    ChildProcess process_;
    Writer commands_;
    Reader replies_;
    Reader errors_;
    Reader program_output_;
    Timer interrupt_deadline_;
    Timer exit_deadline_;
    mi::LineSplitter lines_;
    Listener* listener_ = nullptr;
    bool finished_ = false;
};

}  // namespace gpudap::link
