#include "gpu/buffers/buffer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/counts.hpp"
#include "base/words.hpp"
#include "debugger/values/containers/container_access.hpp"
#include "debugger/values/containers/container_layouts.hpp"
#include "debugger/values/value_text.hpp"
#include "expr/forms.hpp"
#include "gpu/buffers/buffer_expressions.hpp"
#include "gpu/views/block_memory.hpp"
#include "mi/commands.hpp"

namespace gpudap::gpu {
namespace {

constexpr std::size_t part_bytes = std::size_t{2} << 20;

void require_no_effects(std::string_view expression) {
    if (debugger::acts_beyond_containers(expression))
        throw Error(ErrorId::invalid_request, "This command only reads: its expressions may not assign or call.");
}

Task<std::uint64_t> read_positive(debugger::Debugger& debugger, debugger::Context context, std::string expression,
                                  std::string what) {
    const link::Reply reply = co_await debugger.selection().read(context, mi::commands::evaluate(expression));
    const std::vector<std::uint64_t> numbers = debugger::numbers_in(reply.require()["value"].text());
    if (numbers.size() != 1 || numbers[0] == 0)
        throw Error(ErrorId::invalid_request, what + " must be a whole number above 0.");
    co_return numbers[0];
}

bool opens_into_elements(const debugger::Variable& variable) {
    return variable.children && variable.children->kind == debugger::Children::Kind::elements;
}

[[noreturn]] void reject_as_no_buffer(const std::string& expression, const debugger::Variable& variable) {
    std::string reason = "is no pointer, array or vector";
    if (variable.value.starts_with('<')) {
        reason = "has no value here: " + variable.value.substr(1, variable.value.rfind('>') - 1);
    } else if (variable.value.starts_with("size=0")) {
        reason = "is empty";
    } else if (debugger::starts_with_address(variable.value)) {
        reason = "is null";
    } else if (opens_into_elements(variable)) {
        reason = "is not in memory: it lies in registers, or was computed. Open it in a watch instead";
    }
    throw Error(ErrorId::invalid_request, fmt::format("'{}' {}.", expression, reason));
}

/// An array with no length is the launch's dynamic shared memory, or else as good as a pointer.
Task<debugger::Variable> evaluate_as_buffer(debugger::Debugger& debugger, debugger::Context context,
                                            std::string expression) {
    debugger::Variable variable = co_await debugger.values().evaluate(context, expression);
    if (!has_no_length(variable.type)) co_return variable;
    std::string elements = "&" + expr::as_operand(expression) + "[0]";
    if (context.gpu_thread() != nullptr &&
        debugger.backend().storage().space_of(variable.type) == backend::MemorySpace::shared) {
        try {
            elements = co_await whole_of_dynamic(debugger, context, expr::as_operand(expression));
        } catch (const Error& error) {
            if (error.id() != ErrorId::debugger_refused) throw;
        }
    }
    co_return co_await debugger.values().evaluate(context, elements);
}

bool is_array_type(const std::string& type) {
    return (type.ends_with(']') && !contains(type, "(*")) || debugger::split_template_name(type).name == "array";
}

/// Rows stay rows if the count takes whole ones.
Shape shape_of_first(std::uint64_t count, Shape whole) {
    if (whole.empty()) return {count};
    const std::uint64_t row = count_in(whole) / whole[0];
    if (count % row != 0) return {count};
    whole[0] = count / row;
    return whole;
}

/// `fault` says which elements cannot be read.
[[noreturn]] void reject_as_unreadable(debugger::Debugger& debugger, const std::string& fault,
                                       const std::string& consequence, bool is_first_readable) {
    std::string text = fmt::format("{}, so {}. Give a smaller count.", fault, consequence);
    if (!is_first_readable) {
        text = fmt::format("The buffer {}, so {}.",
                           debugger.target().is_core_dump() ? "is not in the dump" : "cannot be read at its address",
                           consequence);
    }
    throw Error(ErrorId::debugger_refused, text);
}

}  // namespace

std::uint64_t count_in(const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies());
}

std::string subscripts_of(std::uint64_t index, const Shape& shape) {
    std::string inner;
    for (std::size_t axis = shape.size(); axis > 1; --axis) {
        inner.insert(0, fmt::format("[{}]", index % shape[axis - 1]));
        index /= shape[axis - 1];
    }
    return fmt::format("[{}]{}", index, inner);
}

Task<std::string> describe_type(debugger::Debugger& debugger, debugger::Context context, std::string expression) {
    const std::vector<std::string> lines{"ptype " + expression};
    const std::vector<link::Reply> described = co_await debugger.selection().read_console(context, lines);
    described[0].require();
    co_return described[0].console;
}

// The description reads as "type = const @generic float" or "type = struct float3 {...} [2]" does.
std::string type_in(const std::string& description, const backend::Storage& storage) {
    std::string type(
        mi::trim(std::string_view(description).substr(std::min(description.find("= "), description.size() - 2) + 2)));
    if (const std::size_t open = std::min(type.find(" {"), type.find(" [with ")); open != std::string::npos)
        type.erase(open, type.rfind('}') + 1 - open);
    return std::string(debugger::bare_type(storage.without_spaces(type)));
}

Task<Elements> find_elements(debugger::Debugger& debugger, debugger::Context context, std::string expression) {
    require_no_effects(expression);
    const backend::Storage& storage = debugger.backend().storage();
    const PointerToBits bits = co_await with_float16_as_bits(debugger, context, expression);
    debugger::Variable outer = co_await evaluate_as_buffer(debugger, context, bits.expression);
    const std::optional<debugger::MemoryPlace> place = outer.memory;
    const bool is_struct = outer.children && outer.children->kind == debugger::Children::Kind::members;
    if (!place || is_struct) reject_as_no_buffer(expression, outer);
    Elements elements{*place};
    for (bool is_innermost = false; !is_innermost;) {
        const std::optional<debugger::Children> children = opens_into_elements(outer) ? outer.children : std::nullopt;
        if (children) elements.shape.push_back(children->count);
        const std::string first = expr::as_operand(children ? children->path : outer.path) + "[0]";
        elements.first = co_await for_questions_of_type(debugger, context, first);
        const std::string description = co_await describe_type(debugger, context, elements.first);
        elements.type = type_in(description, storage);
        if (children && is_array_type(elements.type)) outer = co_await debugger.values().evaluate(context, first);
        is_innermost = !children || !is_array_type(elements.type) || !opens_into_elements(outer);
    }
    if (!bits.type.empty()) elements.type = bits.type;
    elements.element_size =
        co_await read_positive(debugger, context, "sizeof(" + elements.first + ")", "An element's size");
    co_return elements;
}

Task<Buffer> find_buffer(debugger::Debugger& debugger, debugger::Context context, BufferName name) {
    require_no_effects(name.count);
    Buffer buffer;
    buffer.elements = co_await find_elements(debugger, context, name.expression);
    const Shape& whole = buffer.elements.shape;
    if (name.count.empty() && whole.empty())
        throw Error(ErrorId::invalid_request, "The size of '" + name.expression + "' is not known. Give a count.");
    buffer.count = count_in(whole);
    if (!name.count.empty()) {
        const debugger::Computable count = co_await debugger.values().for_many_threads(context, name.count);
        buffer.count = co_await read_positive(debugger, context, count.text, "The count");
    }
    if (!whole.empty() && buffer.count > count_in(whole)) {
        throw Error(ErrorId::invalid_request, fmt::format("'{}' has only {}. Leave the count out to take them all.",
                                                          name.expression, count_of(count_in(whole), "element")));
    }
    buffer.shape = shape_of_first(buffer.count, whole);
    co_return buffer;
}

Task<> read_in_parts(debugger::Debugger& debugger, debugger::Context context, Buffer buffer, std::string consequence,
                     PartReader take, Work& work) {
    debugger::Memory& memory = debugger.memory();
    const std::uint64_t start = buffer.elements.place.address;
    const std::uint64_t element_size = buffer.elements.element_size;
    const debugger::Memory::Route route = co_await memory.route_to(buffer.elements.place, context.thread);
    const std::uint64_t per_part = std::max<std::uint64_t>(part_bytes / element_size, 1);
    // A count that is too large would otherwise fail only after all the memory before its end had been read.
    if (buffer.count > per_part) {
        const std::size_t at_end = co_await memory.extent(route, start + ((buffer.count - 1) * element_size), 1);
        if (at_end == 0) {
            const std::size_t at_start = co_await memory.extent(route, start, 1);
            reject_as_unreadable(debugger, fmt::format("The last of the {} elements cannot be read", buffer.count),
                                 consequence, at_start > 0);
        }
    }
    for (std::uint64_t done = 0; done < buffer.count; done += per_part) {
        const std::uint64_t count = std::min(per_part, buffer.count - done);
        work.begin_part(done, count, buffer.count);
        work.advance(0, count);
        std::string bytes = co_await memory.read_bulk(route, start + (done * element_size), count * element_size, work);
        if (bytes.size() < count * element_size) {
            const std::uint64_t readable = done + (bytes.size() / element_size);
            reject_as_unreadable(debugger,
                                 fmt::format("Only {} of the {} elements can be read", readable, buffer.count),
                                 consequence, readable > 0);
        }
        co_await take(done, std::move(bytes));
    }
}

}  // namespace gpudap::gpu
