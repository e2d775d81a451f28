#include "dap/search_progress.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "gpu/threads/index_set.hpp"

namespace gpudap::dap {
namespace {

constexpr std::chrono::milliseconds between_updates{500};
constexpr std::chrono::milliseconds between_console_lines{5000};
/// The program may run for hours before the next halt.
constexpr std::chrono::milliseconds longest_silence{3000};

std::string describe_progress(const gpu::SearchProgress& first, const gpu::SearchProgress& now,
                              std::chrono::duration<double> between) {
    std::string tested = count_of(now.threads_tested, "thread") + " tested";
    if (now.share_done <= first.share_done) return tested;
    const double seconds = between.count() * (1 - now.share_done) / (now.share_done - first.share_done);
    const bool in_minutes = seconds > 120;
    return fmt::format("{}, at most about {:.0f} {} left", tested, std::ceil(in_minutes ? seconds / 60 : seconds),
                       in_minutes ? "min" : "s");
}

}  // namespace

void SearchProgress::show(const session::SearchProgressed& event) {
    const auto& [progress, now] = event;
    silence_.start(longest_silence, [this] { end(); });
    const std::chrono::milliseconds interval = client_.takes_progress() ? between_updates : between_console_lines;
    if (!first_) next_due_ = now + interval;
    if (!first_ || first_->progress.subject != progress.subject || first_->progress.kernel != progress.kernel)
        first_ = event;
    if (now < next_due_) return;
    next_due_ = now + interval;

    const std::string state = describe_progress(first_->progress, progress, now - first_->time);
    if (!client_.takes_progress()) {
        outbox_.send_aside(
            protocol::OutputEvent{"console", fmt::format("Searching the GPU for {}: {}.\n", progress.subject, state)});
        return;
    }
    if (!std::exchange(is_shown_, true))
        outbox_.send_aside(protocol::ProgressStartEvent{progress_id, "Searching the GPU"});
    outbox_.send_aside(protocol::ProgressUpdateEvent{progress_id, static_cast<std::int32_t>(100 * progress.share_done),
                                                     progress.subject + ": " + state});
}

void SearchProgress::end() {
    silence_.cancel();
    first_.reset();
    if (std::exchange(is_shown_, false)) outbox_.send_aside(protocol::ProgressEndEvent{progress_id});
}

}  // namespace gpudap::dap
