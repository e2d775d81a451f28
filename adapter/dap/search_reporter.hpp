#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "base/event_loop.hpp"
#include "dap/client.hpp"
#include "dap/outbox.hpp"
#include "gpu/search/search_context.hpp"

namespace gpudap::dap {

/// Shows a search for GPU threads once it is slow: as progress, or in the console for a client that has none.
class SearchReporter final : public gpu::SearchListener {
public:
    /// The id of its progress, which no request has.
    static constexpr std::int32_t progress_id = 0;

    SearchReporter(EventLoop& loop, Outbox& outbox, const Client& client)
        : outbox_(outbox), client_(client), silence_(loop) {}

    /// A replay takes no time that is worth telling of.
    void begin_run(bool shows_progress);

    void on_search_output(const std::string& text) override { outbox_.send_message(text); }
    void on_search_progress(const gpu::SearchProgress& progress) override;
    void on_search_over() override;

private:
    using Clock = std::chrono::steady_clock;
    struct Sighting {
        gpu::SearchProgress progress;
        Clock::time_point time;
    };

    Outbox& outbox_;
    const Client& client_;
    Timer silence_;
    bool shows_progress_ = false;
    bool is_shown_ = false;
    /// The first of this search, from which its pace is reckoned.
    std::optional<Sighting> first_;
    Clock::time_point next_due_;
};

/// As in "12,288 threads tested, about 24 s left".
std::string describe_progress(const gpu::SearchProgress& first, const gpu::SearchProgress& now,
                              std::chrono::duration<double> between);

}  // namespace gpudap::dap
