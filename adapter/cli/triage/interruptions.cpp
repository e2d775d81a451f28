#include "cli/triage/interruptions.hpp"

#include <unistd.h>

#include <csignal>
#include <utility>

#include "os/process_signals.hpp"

namespace gpudap::cli {
namespace {

constexpr std::chrono::seconds report_patience{60};

bool is_under_nohup() {
    return os::signals_of(::getpid()).value_or(os::ProcessSignals()).ignored.has(SIGHUP);
}

}  // namespace

Interruptions::Interruptions(EventLoop& loop, std::function<void(Outcome)> on_cut)
    : loop_(loop), on_cut_(std::move(on_cut)) {
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        if (number != SIGHUP || !is_under_nohup()) signals_.emplace_back(loop, number, [this] { on_signal(); });
    }
}

void Interruptions::start_timeout(std::optional<std::chrono::milliseconds> timeout) {
    if (timeout) timeout_.start(*timeout, [this] { cut(Outcome::hang); });
}

void Interruptions::cut(Outcome outcome) {
    if (cut_ || has_ended_) return;
    cut_ = outcome;
    patience_.start(report_patience, [this] { loop_.stop(); });
    on_cut_(outcome);
}

void Interruptions::on_signal() {
    if (std::exchange(has_had_signal_, true) && !has_ended_) loop_.stop();
    cut(Outcome::inconclusive);
}

void Interruptions::end() {
    has_ended_ = true;
    timeout_.cancel();
    patience_.cancel();
}

}  // namespace gpudap::cli
