#include "gpu/buffers/find.hpp"

#include <functional>
#include <optional>
#include <utility>

#include "gpu/buffers/element_condition.hpp"

namespace gpudap::gpu {
namespace {

constexpr std::size_t most_matches_listed = 1000;

struct PartTester {
    ElementCondition* condition;
    std::uint64_t element_size;
    std::optional<ElementType> type;
    Work* work;
    Found found;

    void note(std::uint64_t index, std::string_view element, std::optional<bool> holds) {
        if (!holds && found.undecided++ == 0) found.first_undecided = index;
        if (holds == true && found.matches++ < most_matches_listed)
            found.first.push_back({index, type ? type->as_text(element) : ""});
    }

    Task<> take(std::uint64_t first, std::string bytes) {
        for (std::uint64_t at = 0; at < bytes.size() / element_size;) {
            const std::string_view element = std::string_view(bytes).substr(at * element_size, element_size);
            const std::optional<bool> holds = condition->holds(first + at, element);
            if (holds || !condition->lacks_page()) {
                note(first + at++, element, holds);
            } else {
                work->advance(1, 1);
                co_await condition->read_wanted_pages();
            }
        }
    }
};

}  // namespace

Task<Found> find_matches(debugger::Debugger& debugger, debugger::Context context, FindCommand command, Work& work) {
    const debugger::Context inert = context.without_calls().in_decimal();
    const Buffer buffer = co_await find_buffer(debugger, inert, command.buffer);
    const Elements& elements = buffer.elements;
    ElementCondition condition(debugger, inert, elements);
    co_await condition.compile(command.condition);
    PartTester tester{&condition,
                      elements.element_size,
                      ElementType::of(elements.type, elements.element_size),
                      &work,
                      {buffer.count, buffer.shape, elements.type}};
    const PartReader take = std::bind_front(&PartTester::take, &tester);
    co_await read_in_parts(debugger, context, buffer, "it was not searched", take, work);
    co_return std::move(tester.found);
}

}  // namespace gpudap::gpu
