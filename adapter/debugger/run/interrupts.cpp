#include "debugger/run/interrupts.hpp"

#include <utility>

#include "base/error.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {

void Interrupts::interrupt() {
    is_outstanding_ = true;
    channel_.post(mi::commands::interrupt(), link::Effect::interrupt);
}

void Interrupts::pause() {
    if (!std::exchange(wants_pause_, true) && state_.is(RunState::running)) interrupt();
}

bool Interrupts::is_halted_for_holds() const {
    if (state_.is(RunState::deciding)) return has_pipeline_yielded_;
    return !state_.is(RunState::resuming) && !state_.is(RunState::running);
}

Task<> Interrupts::hold() {
    if (holds_++ == 0 && state_.is(RunState::running) && !wants_pause_) interrupt();
    while (!is_halted_for_holds() && stall_.empty()) co_await state_.changed();
    if (is_halted_for_holds()) co_return;
    const std::string reason = stall_;
    release();
    throw Error(ErrorId::not_answering, reason);
}

void Interrupts::release() {
    if (--holds_ == 0) state_.wake_waiters();
}

Task<> Interrupts::yield_to_holds() {
    if (holds_ == 0) co_return;
    has_pipeline_yielded_ = true;
    state_.wake_waiters();
    while (holds_ > 0) co_await state_.changed();
    has_pipeline_yielded_ = false;
}

Task<bool> Interrupts::take_halt(StopReason reason) {
    const bool was_held = holds_ > 0;
    co_await yield_to_holds();
    const bool is_interrupt = reason == StopReason::pause;
    const bool was_outstanding =
        std::exchange(is_outstanding_, is_outstanding_ && (wants_pause_ || was_held) && !is_interrupt);
    co_return is_interrupt&& was_outstanding && !wants_pause_;
}

void Interrupts::on_resumed() {
    if (wants_pause_ || holds_ > 0) interrupt();
}

void Interrupts::on_stalled(const std::string& reason) {
    if (!state_.is(RunState::running)) return;
    stall_ = reason;
    state_.wake_waiters();
    stall_.clear();
}

}  // namespace gpudap::debugger
