// This is the part of `Values` that shows a library's container as an array of its elements.
#include <fmt/format.h>

#include <utility>

#include "base/error.hpp"
#include "debugger/values/containers/container_access.hpp"
#include "debugger/values/containers/container_layouts.hpp"
#include "debugger/values/value_text.hpp"
#include "debugger/values/values.hpp"
#include "expr/forms.hpp"

namespace gpudap::debugger {
namespace {

void show_in_place_of_members(Variable& container, Variable array, const std::string& heading) {
    container.value = summarise(heading + array.value);
    container.children = std::move(array.children);
    container.memory = array.memory;
}

}  // namespace

Task<std::optional<std::uint64_t>> Values::read_count(Context context, std::string expression) {
    const Variable count = co_await evaluate_as_typed(context.in_decimal(), std::move(expression));
    const std::vector<std::uint64_t> numbers = numbers_in(count.value.substr(0, count.value.find(' ')));
    co_return numbers.size() == 1 ? std::optional(numbers[0]) : std::nullopt;
}

// The result is empty unless the elements lie row after row with no gap, as those of a C array do.
Task<std::vector<std::uint64_t>> Values::read_shape(Context context, ContainerLayout layout) {
    std::vector<std::uint64_t> shape(layout.lengths.size());
    const std::optional<std::uint64_t> element_size =
        co_await read_count(context, "sizeof(" + layout.elements + "[0])");
    std::uint64_t expected_stride = element_size.value_or(0);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        const std::optional<std::uint64_t> length = co_await read_count(context, layout.lengths[axis]);
        const std::optional<std::uint64_t> stride = co_await read_count(context, layout.strides[axis]);
        if (!length || (length != 1 && stride != expected_stride)) co_return std::vector<std::uint64_t>();
        shape[axis] = *length;
        expected_stride *= *length;
    }
    co_return shape;
}

Task<> Values::show_elements(Context context, Variable& container, ContainerLayout layout) {
    if (layout.holds_its_elements) {
        Variable array = co_await evaluate_as_typed(context, layout.elements);
        if (array.children && array.children->kind == Children::Kind::elements)
            show_in_place_of_members(container, std::move(array), "");
        co_return;
    }
    const std::optional<std::uint64_t> size = co_await read_count(context, layout.size);
    std::optional<std::uint64_t> capacity = size;
    if (!layout.capacity.empty()) capacity = co_await read_count(context, layout.capacity);
    if (!size || !capacity || *size > *capacity) {
        show_in_place_of_members(container, {.value = std::string(invalid_container)}, "");
        co_return;
    }
    if (*size == 0) {
        show_in_place_of_members(container, {}, "size=0");
        co_return;
    }
    std::vector<std::uint64_t> shape{*size};
    if (!layout.lengths.empty()) shape = co_await read_shape(context, layout);
    if (shape.empty()) co_return;

    // Reading the last element shows up a size that is garbage.
    co_await evaluate_as_typed(context, fmt::format("{}[{:#x}]", layout.elements, *size - 1));
    std::string whole = layout.elements + "[0]";
    for (std::size_t axis = shape.size(); axis-- > 0;)
        whole = fmt::format("{}@{:#x}", expr::as_operand(whole), shape[axis]);
    Variable array = co_await evaluate_as_typed(context, whole);
    if (array.children && shape.size() == 1) array.children->path = layout.elements;
    show_in_place_of_members(
        container, std::move(array),
        shape.size() == 1 ? fmt::format("size={} ", *size) : fmt::format("shape=({}) ", fmt::join(shape, ", ")));
}

Task<> Values::open_containers(Context context, std::vector<Variable>& variables) {
    for (Variable& variable : variables) {
        const bool shows_members = variable.children && variable.children->kind == Children::Kind::members;
        if (!shows_members || variable.path.empty() ||
            !is_listed_like_container(bare_type(storage_.without_spaces(variable.type)), referent_of(variable.value)))
            continue;
        try {
            const std::string object = co_await reach_into_containers(selection_, context, variable.path);
            const std::optional<ContainerLayout> layout =
                co_await find_container_layout(selection_, context, expr::as_operand(object));
            if (layout) co_await show_elements(context.without_calls(), variable, *layout);
        } catch (const Error& error) {
            if (error.is_of_link()) throw;
            // The members stay, since they may show what is wrong.
            if (error.id() != ErrorId::not_recorded)
                variable.value = fmt::format("<its elements cannot be read: {}>", error.what());
            variable.memory.reset();
        }
    }
}

Task<std::vector<Variable>> Values::children(Children parent, Page page) {
    const Context context = parent.context;
    std::vector<Variable> variables = co_await expander_.children(std::move(parent), page);
    co_await open_containers(context, variables);
    co_return variables;
}

}  // namespace gpudap::debugger
