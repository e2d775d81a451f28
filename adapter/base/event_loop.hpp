// This interface to the one io_context keeps Asio out of every other file.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "base/task.hpp"

namespace gpudap {

using Callback = std::function<void()>;

class EventLoop {
public:
    EventLoop();
    ~EventLoop();

    /// Runs until `stop`, or until nothing is left to wait for.
    void run();
    void stop();

    void post(Callback callback);
    /// Resumes from the top of the loop, after the callbacks now on the stack have returned.
    Task<> yield();

private:
    friend class Timer;
    friend class Watch;
    friend class SignalWatch;
    struct Context;
    std::unique_ptr<Context> context_;
};

/// A timer's callback never runs after `cancel`, another `start`, or the timer's destruction.
class Timer {
public:
    explicit Timer(EventLoop& loop);
    ~Timer();

    void start(std::chrono::milliseconds delay, Callback callback);
    void cancel();

private:
    struct State;
    std::shared_ptr<State> state_;
};

/// Waits on a file descriptor that it does not own. No callback runs after its destruction.
class Watch {
public:
    Watch(EventLoop& loop, int descriptor);
    ~Watch();

    void when_readable(Callback callback);
    void when_writable(Callback callback);
    /// The callback never runs for a regular file.
    void when_broken(Callback callback);

private:
    struct State;
    std::shared_ptr<State> state_;
};

/// Catches a signal for as long as it lives, and tells of it from the loop.
class SignalWatch {
public:
    SignalWatch(EventLoop& loop, int number, Callback callback);
    ~SignalWatch();

private:
    struct State;
    std::shared_ptr<State> state_;
};

}  // namespace gpudap
