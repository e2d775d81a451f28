#include "dap/activity.hpp"

#include "base/words.hpp"

namespace gpudap::dap {
namespace {

constexpr std::chrono::milliseconds slow_after{500};

std::string title_for(const std::string& command) {
    if (is_one_of(command, {"launch", "attach", "restart", "configurationDone"})) return "Starting the debugger";
    if (is_one_of(command, {"evaluate", "setVariable", "setExpression"})) return "Evaluating";
    if (is_one_of(command, {"readMemory", "writeMemory"})) return "Going through memory";
    if (command.starts_with("gpu/")) return "Reading from the GPU";
    if (command == "disassemble") return "Disassembling";
    return "Waiting for the debugger";
}

}  // namespace

void Activity::begin(std::int32_t request, std::string command, bool shows_progress) {
    request_ = request;
    command_ = std::move(command);
    shows_progress_ = shows_progress;
    work_ = Work([this, request](int percent) {
        if (slow_ && shows_progress_) outbox_.send_aside(protocol::ProgressUpdateEvent{request, percent});
    });
    timer_.start(slow_after, [this, request] { on_slow(request); });
}

void Activity::on_slow(std::int32_t request) {
    slow_ = true;
    if (shows_progress_) outbox_.send_aside(protocol::ProgressStartEvent{request, title_for(command_)});
    if (work_.cancelled()) abort_();
}

// Editors cancel quick requests all the time, and those are better left to finish than hit with a signal.
void Activity::cancel() {
    const bool is_first = !work_.cancelled();
    work_.cancel();
    if (slow_ && is_first) abort_();
}

void Activity::end() {
    timer_.cancel();
    if (std::exchange(slow_, false) && shows_progress_)
        outbox_.send_aside(protocol::ProgressEndEvent{request_.value_or(0)});
    request_.reset();
}

}  // namespace gpudap::dap
