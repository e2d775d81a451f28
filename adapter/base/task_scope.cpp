#include "base/task_scope.hpp"

#include <exception>
#include <utility>

namespace gpudap {

// NOLINTBEGIN(readability-convert-member-functions-to-static): the compiler calls these on an object.
struct TaskScope::Runner {
    struct promise_type {
        promise_type(TaskScope& scope, const Task<>& /*task*/)
            : unfinished(scope.unfinished_),
              entry(unfinished.insert(unfinished.end(), std::coroutine_handle<promise_type>::from_promise(*this))) {}
        promise_type(const promise_type&) = delete;
        promise_type& operator=(const promise_type&) = delete;
        ~promise_type() { unfinished.erase(entry); }

        Runner get_return_object() { return {}; }
        std::suspend_never initial_suspend() noexcept { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { std::terminate(); }

        std::list<std::coroutine_handle<>>& unfinished;
        std::list<std::coroutine_handle<>>::iterator entry;
    };
};

TaskScope::Runner TaskScope::run(Task<> task) {
    co_await task;
}
// NOLINTEND(readability-convert-member-functions-to-static)

TaskScope::~TaskScope() {
    while (!unfinished_.empty()) unfinished_.back().destroy();
}

void TaskScope::start(Task<> task) {
    run(std::move(task));
}

}  // namespace gpudap
