#include "session/second_look.hpp"

#include <chrono>

#include "base/error.hpp"

namespace gpudap::session {
namespace {

constexpr std::chrono::milliseconds time_between_looks{300};

}  // namespace

void SecondLook::start(debugger::AnyThread thread, std::function<void()> on_failure) {
    tasks_.start(run_on(thread, std::move(on_failure)));
}

Task<> SecondLook::run_on(debugger::AnyThread thread, std::function<void()> on_failure) {
    try {
        co_await run_.resume(debugger::MotionKind::proceed, thread, false);
    } catch (const Error&) {
        if (finish() && run_.state() == debugger::RunState::stopped) on_failure();
        co_return;
    }
    if (is_under_way() && is_timed_) timer_.start(time_between_looks, [this] { run_.pause(); });
    if (is_under_way() && !is_timed_) run_.pause();
}

std::optional<std::string> SecondLook::finish() {
    timer_.cancel();
    return std::exchange(first_look_, std::nullopt);
}

}  // namespace gpudap::session
