#include <memory>

#include "base/event_loop.hpp"
#include "base/task_scope.hpp"
#include "support/catch.hpp"

namespace gpudap::test {
namespace {

Task<> count_passage(Gate& gate, std::shared_ptr<int> count) {
    co_await gate.pass();
    ++*count;
}

Task<> count_turn(EventLoop& loop, std::shared_ptr<int> count) {
    co_await loop.yield();
    ++*count;
}

}  // namespace

TEST_CASE("task scope: its coroutines run on while it lives, and are destroyed with it") {
    EventLoop loop;
    Gate early;
    Gate late;
    const auto count = std::make_shared<int>(0);
    {
        TaskScope scope;
        scope.start(count_passage(early, count));
        scope.start(count_passage(late, count));
        scope.start(count_turn(loop, count));
        early.open();
        CHECK(*count == 1);
        CHECK(count.use_count() == 3);
    }
    CHECK(count.use_count() == 1);
    late.open();
    loop.run();
    CHECK(*count == 1);
}

}  // namespace gpudap::test
