#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "base/event_loop.hpp"
#include "dap/client.hpp"
#include "dap/outbox.hpp"
#include "session/events.hpp"

namespace gpudap::dap {

/// A slow search for GPU threads is shown as progress, or in the console if the client cannot show that.
class SearchProgress {
public:
    /// No request has this number, so it can name the search's progress.
    static constexpr std::int32_t progress_id = 0;

    SearchProgress(EventLoop& loop, Outbox& outbox, const Client& client)
        : outbox_(outbox), client_(client), silence_(loop) {}

    void show(const session::SearchProgressed& event);
    void end();

private:
    Outbox& outbox_;
    const Client& client_;
    Timer silence_;
    bool is_shown_ = false;
    /// The search's pace is reckoned from its first report.
    std::optional<session::SearchProgressed> first_;
    std::chrono::steady_clock::time_point next_due_;
};

}  // namespace gpudap::dap
