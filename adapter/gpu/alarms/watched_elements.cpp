#include "gpu/alarms/watched_elements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "expr/forms.hpp"
#include "gpu/buffers/buffer.hpp"
#include "gpu/buffers/buffer_expressions.hpp"
#include "gpu/buffers/element_type.hpp"
#include "gpu/views/thread_locations.hpp"

namespace gpudap::gpu {
namespace {

/// No GPU gives a block more, and a thread's stack lies far above that in its own window of generic addresses.
constexpr std::uint64_t most_shared_bytes = 1 << 20;

[[noreturn]] void refuse_to_watch(const std::string& expression) {
    throw Error(ErrorId::unsupported,
                fmt::format("'{}' is in neither the global nor the shared memory of the GPU, and only those can be "
                            "watched there. For a pointer, watch an element, or give a count.",
                            expression));
}

/// The result has no shape if it is one object.
Task<Buffer> find_object_or_buffer(debugger::Debugger& debugger, debugger::Context context, BufferName name) {
    if (!name.count.empty()) co_return co_await find_buffer(debugger, context, name);
    const PointerToBits bits = co_await with_float16_as_bits(debugger, context, name.expression);
    const debugger::Variable whole = co_await debugger.values().evaluate(context.without_calls(), bits.expression);
    if (whole.children && whole.children->kind == debugger::Children::Kind::elements)
        co_return co_await find_buffer(debugger, context, name);
    Buffer object{.count = 1};
    try {
        object.elements = co_await find_elements(debugger, context, "&" + expr::as_operand(name.expression));
    } catch (const Error& error) {
        if (error.is_of_link() || error.id() == ErrorId::not_recorded) throw;
        refuse_to_watch(name.expression);
    }
    co_return object;
}

std::string as_expression(const expr::Value& value) {
    if (!expr::is_floating(value.type)) return fmt::format("{}", value.integer);
    if (std::isnan(value.real)) return "NAN";
    if (std::isinf(value.real)) return value.real < 0 ? "-INFINITY" : "INFINITY";
    return fmt::format("{:.17e}{}", static_cast<double>(value.real), value.type == expr::Type::single_float ? "f" : "");
}

std::string describe_access(bool is_read, const std::string& before, const std::string& after) {
    if (is_read) return " has been read, and holds " + after;
    if (before == after) return " has been written, and still holds " + after;
    return fmt::format(" has changed from {} to {}", before, after);
}

}  // namespace

Task<debugger::WatchedGpuData> find_watched_data(debugger::Debugger& debugger, debugger::Context context,
                                                 BufferName name, std::optional<std::uint64_t> index) {
    using backend::MemorySpace;
    if (const std::string reason = debugger.monitors().why_impossible();
        !reason.empty() || debugger.run().is_core_dump()) {
        throw Error(ErrorId::unsupported, debugger.run().is_core_dump()
                                              ? "Nothing changes in a core dump."
                                              : "The GPU's memory cannot be watched, because " + reason + ".");
    }
    context = context.in_decimal();
    const Buffer buffer = co_await find_object_or_buffer(debugger, context, name);
    const Elements& elements = buffer.elements;
    debugger::WatchedGpuData data{.range = {elements.place.address, buffer.count * elements.element_size},
                                  .name = name.expression,
                                  .shape = buffer.shape,
                                  .element_type = elements.type,
                                  .element_size = elements.element_size};
    if (index) {
        if (*index >= buffer.count)
            throw Error(ErrorId::invalid_request, fmt::format("'{}' has no element {}.", name.expression, *index));
        data.range = {data.range.start + (*index * data.element_size), data.element_size};
        data.name = expr::as_operand(data.name) + subscripts_of(*index, std::exchange(data.shape, {}));
    }
    debugger::Memory::Route route = co_await debugger.memory().route_to(elements.place, context.thread);
    const std::uint64_t offset = debugger.backend().memory().offset_in_shared(data.range.start);
    if (route.space == MemorySpace::generic) {
        const debugger::Memory::Route as_global{route.context, MemorySpace::global};
        const std::size_t readable = co_await debugger.memory().extent(as_global, data.range.start, 1);
        if (readable > 0 || offset < most_shared_bytes)
            route.space = readable > 0 ? MemorySpace::global : MemorySpace::shared;
    }
    const backend::GpuThread* const thread = route.context.gpu_thread();
    if (route.space == MemorySpace::global) {
        data.range = co_await debugger.monitors().lasting_name_for(data.range);
    } else if (route.space == MemorySpace::shared && thread != nullptr) {
        const backend::Kernel kernel = co_await kernel_of(debugger, *thread);
        data.range = {offset, data.range.size, 0, thread->block};
        data.kernel = kernel.whole_name;
    } else {
        refuse_to_watch(name.expression);
    }
    co_return data;
}

std::vector<TouchedElement> elements_touched(const debugger::WatchedGpuData& data, const backend::TouchedBytes& access,
                                             bool is_read) {
    const std::optional<ElementType> type = ElementType::of(data.element_type, data.element_size);
    const std::int64_t offset = access.offset;
    const auto size = static_cast<std::int64_t>(data.element_size);
    const std::int64_t end =
        std::min(offset + static_cast<std::int64_t>(access.size), static_cast<std::int64_t>(data.range.size));
    std::vector<TouchedElement> touched;
    for (std::int64_t first = std::max<std::int64_t>(offset, 0); first < end; first = ((first / size) + 1) * size) {
        const std::int64_t count = std::min(end, ((first / size) + 1) * size) - first;
        TouchedElement& element =
            touched.emplace_back(TouchedElement{static_cast<std::uint64_t>(first / size), data.name});
        if (!data.shape.empty()) element.text = expr::as_operand(data.name) + subscripts_of(element.index, data.shape);
        if (count < size)
            element.text =
                fmt::format("The part of {} at bytes {}-{}", element.text, first % size, (first % size) + count - 1);
        if (access.before.size() != access.size || access.after.size() != access.size) {
            element.text += is_read ? " is read" : " is written";
            continue;
        }
        const std::string before = access.before.substr(first - offset, count);
        const std::string after = access.after.substr(first - offset, count);
        const bool is_whole = type && count == size;
        const auto show = [&](const std::string& bytes) {
            return is_whole ? type->as_text(bytes) : "bytes " + mi::to_hex(bytes);
        };
        element.text += describe_access(is_read, show(before), show(after));
        if (!is_whole || type->components != 1) continue;
        element.before = as_expression(type->first_number_in(before));
        element.after = as_expression(type->first_number_in(after));
    }
    return touched;
}

}  // namespace gpudap::gpu
