#pragma once

#include <coroutine>
#include <list>

#include "base/task.hpp"

namespace gpudap {

/// A scope owns coroutines that nobody awaits. Destroying it destroys those that have not finished, so none of them can
/// wake to find its owner gone. The scope must not be destroyed from within one of its own coroutines.
class TaskScope {
public:
    TaskScope() = default;
    TaskScope(const TaskScope&) = delete;
    TaskScope& operator=(const TaskScope&) = delete;
    ~TaskScope();

    /// The task runs at once, up to its first wait. An exception that escapes it ends the program.
    void start(Task<> task);

private:
    struct Runner;

    Runner run(Task<> task);

    std::list<std::coroutine_handle<>> unfinished_;
};

}  // namespace gpudap
