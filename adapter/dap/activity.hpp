#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "base/event_loop.hpp"
#include "base/work.hpp"
#include "dap/outbox.hpp"

namespace gpudap::dap {

/// An activity is the request whose turn it is. Once it is slow, the client sees its progress and can cut it short.
class Activity {
public:
    /// `abort` gets the debugger out of whatever it is doing for the request.
    Activity(EventLoop& loop, Outbox& outbox, Callback abort)
        : outbox_(outbox), abort_(std::move(abort)), timer_(loop) {}

    void begin(std::int32_t request, std::string command, bool shows_progress);
    void end();

    const std::string& command() const { return command_; }
    Work& work() { return work_; }
    bool is_slow() const { return slow_; }
    bool is(std::int32_t request) const { return request_ == request; }
    void cancel();

private:
    void on_slow(std::int32_t request);

    Outbox& outbox_;
    Callback abort_;
    Timer timer_;
    Work work_;
    std::optional<std::int32_t> request_;
    std::string command_;
    bool shows_progress_ = false;
    bool slow_ = false;
};

}  // namespace gpudap::dap
