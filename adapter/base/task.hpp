// These coroutine types stand in for asio::awaitable, which would put Asio in every header and
// multiply the build time.
//
// g++ 12 destroys a brace-initialised temporary twice inside a `co_await` expression: name such a value first.
#pragma once

#include <coroutine>
#include <exception>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace gpudap {
namespace detail {

template <typename Value>
struct ReturnSlot {
    std::optional<Value> value;

    void return_value(Value result) { value.emplace(std::move(result)); }
    Value take() {
        if (!value) std::terminate();
        return std::move(*value);
    }
};

template <>
struct ReturnSlot<void> {
    void return_void() {}
    void take() {}
};

}  // namespace detail

/// A task starts when it is awaited, and is awaited once.
template <typename Value = void>
class [[nodiscard]] Task {
public:
    struct promise_type : detail::ReturnSlot<Value> {
        std::coroutine_handle<> waiter = std::noop_coroutine();
        std::exception_ptr failure;

        struct WakeWaiter : std::suspend_always {
            std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
                return self.promise().waiter;
            }
        };

        Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
        std::suspend_always initial_suspend() noexcept { return {}; }
        WakeWaiter final_suspend() noexcept { return {}; }
        void unhandled_exception() { failure = std::current_exception(); }
    };

    Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
    Task& operator=(Task&&) = delete;
    ~Task() {
        if (handle_) handle_.destroy();
    }

    // Starting here lets a task that never suspends return like a function, so a loop of them does not grow the stack.
    bool await_ready() {
        handle_.resume();
        return handle_.done();
    }
    void await_suspend(std::coroutine_handle<> waiter) { handle_.promise().waiter = waiter; }
    Value await_resume() {
        if (handle_.promise().failure) std::rethrow_exception(handle_.promise().failure);
        return handle_.promise().take();
    }

private:
    explicit Task(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

    std::coroutine_handle<promise_type> handle_;
};

/// Coroutines wait at a gate while it is shut. Opening it runs them at once, in order of arrival.
class Gate {
    using Waiter = std::shared_ptr<std::coroutine_handle<>>;

public:
    class Passage {
    public:
        explicit Passage(Gate& gate) : gate_(&gate) {}
        Passage(const Passage&) = delete;
        Passage& operator=(const Passage&) = delete;
        /// A coroutine that is destroyed while it waits must not be woken.
        ~Passage() {
            if (waiter_) *waiter_ = std::noop_coroutine();
        }

        bool await_ready() const { return gate_->open_; }
        void await_suspend(std::coroutine_handle<> waiter) {
            waiter_ = gate_->waiters_.emplace_back(std::make_shared<std::coroutine_handle<>>(waiter));
        }
        void await_resume() const {}

    private:
        Gate* gate_;
        Waiter waiter_;
    };

    Passage pass() { return Passage(*this); }
    void shut() { open_ = false; }
    /// A waiter may destroy the gate.
    void open() {
        open_ = true;
        for (const Waiter& waiter : std::exchange(waiters_, {})) waiter->resume();
    }

private:
    bool open_ = false;
    std::vector<Waiter> waiters_;
};

}  // namespace gpudap
