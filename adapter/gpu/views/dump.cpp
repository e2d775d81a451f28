#include "gpu/views/dump.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/words.hpp"
#include "debugger/values/pointer_casts.hpp"
#include "debugger/values/value_text.hpp"
#include "expr/effects.hpp"
#include "expr/forms.hpp"
#include "mi/commands.hpp"

namespace gpudap::gpu {
namespace {

constexpr std::size_t dump_part_bytes = std::size_t{2} << 20;

struct Buffer {
    debugger::MemoryPlace place;
    std::uint64_t count = 0;
    std::uint64_t element_size = 0;
    std::string type;
};

/// The description is what `ptype` prints, such as "type = const @generic float" or "type = struct float3 {...} [2]".
std::string type_in(const std::string& description, const backend::Storage& storage) {
    std::string type(
        mi::trim(std::string_view(description).substr(std::min(description.find("= "), description.size() - 2) + 2)));
    if (const std::size_t open = type.find(" {"); open != std::string::npos)
        type.erase(open, type.rfind('}') + 1 - open);
    return std::string(debugger::bare_type(storage.without_spaces(type)));
}

/// People write A.CSV as well as a.csv.
bool has_suffix(std::string file, std::string_view lower_case_suffix) {
    return lower_case(std::move(file)).ends_with(lower_case_suffix);
}

std::uint64_t positive_number(const link::Reply& reply, const std::string& what) {
    const std::vector<std::uint64_t> numbers = debugger::numbers_in(reply.require()["value"].text());
    if (numbers.size() != 1 || numbers[0] == 0)
        throw Error(ErrorId::invalid_request, what + " must be a whole number above 0.");
    return numbers[0];
}

Task<Buffer> find_buffer(debugger::Debugger& debugger, debugger::Context context, DumpCommand command) {
    if (expr::assigns_or_calls(command.expression) || expr::assigns_or_calls(command.count))
        throw Error(ErrorId::invalid_request, "'gpu dump' only reads: its expressions may not assign or call.");
    const debugger::Variable start = co_await debugger.values().evaluate(context, command.expression);
    const std::optional<debugger::MemoryPlace> place = start.memory;
    if (!place)
        throw Error(ErrorId::invalid_request,
                    "'" + command.expression + "' is null, or is no pointer, array or vector.");
    const bool has_elements =
        start.children && start.children->kind == debugger::Children::Kind::elements && start.children->varobj.empty();
    std::string first = expr::as_operand(has_elements ? start.children->path : command.expression) + "[0]";
    first = co_await debugger::keep_spaces_in_casts(debugger.selection(), debugger.backend().storage(), context, first);

    std::vector<mi::Command> questions{mi::commands::evaluate(command.count),
                                       mi::commands::evaluate("sizeof(" + first + ")")};
    const std::vector<link::Reply> numbers = co_await debugger.selection().read(context, std::move(questions));
    const std::vector<std::string> lines{"ptype " + first};
    const std::vector<link::Reply> described = co_await debugger.selection().read_console(context, lines);
    described[0].require();
    Buffer buffer{*place, positive_number(numbers[0], "The count"), positive_number(numbers[1], "An element's size"),
                  type_in(described[0].console, debugger.backend().storage())};
    co_return buffer;
}

/// A count that is too large would otherwise fail only after all the memory before its end had been read.
Task<void> require_last_element(debugger::Memory& memory, debugger::Memory::Route route, Buffer buffer) {
    const std::uint64_t last = buffer.place.address + ((buffer.count - 1) * buffer.element_size);
    const std::size_t readable = co_await memory.extent(route, last, 1);
    if (readable == 0) {
        throw Error(
            ErrorId::debugger_refused,
            fmt::format("The last of the {} elements cannot be read, so nothing was written. Give a smaller count.",
                        buffer.count));
    }
}

}  // namespace

Task<Dumped> dump(debugger::Debugger& debugger, debugger::Context context, DumpCommand command,
                  std::function<void(std::string_view)> write, Work& work) {
    const Buffer buffer = co_await find_buffer(debugger, context.without_calls().in_decimal(), command);
    const std::optional<ElementType> found = ElementType::of(buffer.type, buffer.element_size);
    const ElementType type = found.value_or(ElementType{});
    const bool is_npy = has_suffix(command.file, ".npy");
    const bool is_csv = has_suffix(command.file, ".csv");
    if (!found && (is_npy || is_csv)) {
        throw Error(ErrorId::invalid_request,
                    "The elements are of type " + buffer.type +
                        ", which is not a number. Cast the pointer, or dump raw bytes to a .bin file.");
    }
    if (is_npy) write(type.npy_header(buffer.count));

    const debugger::Memory::Route route = co_await debugger.memory().route_to(buffer.place, context.thread);
    const std::uint64_t per_part = std::max<std::uint64_t>(dump_part_bytes / buffer.element_size, 1);
    if (buffer.count > per_part) co_await require_last_element(debugger.memory(), route, buffer);
    Statistics statistics;
    for (std::uint64_t done = 0; done < buffer.count; done += per_part) {
        const std::uint64_t count = std::min(per_part, buffer.count - done);
        work.begin_part(done, count, buffer.count);
        work.advance(0, count);
        const std::size_t size = count * buffer.element_size;
        std::string bytes = co_await debugger.memory().read_bulk(
            route, buffer.place.address + (done * buffer.element_size), size, work);
        if (bytes.size() < size) {
            throw Error(ErrorId::debugger_refused,
                        fmt::format("Only {} of the {} elements can be read, so nothing was written.",
                                    done + (bytes.size() / buffer.element_size), buffer.count));
        }
        if (found) type.count_in(bytes, statistics);
        if (is_csv) bytes = type.as_csv(bytes);
        write(is_npy ? type.as_npy(std::move(bytes)) : std::move(bytes));
    }
    Dumped dumped{command.file, buffer.count, buffer.type};
    if (found) dumped.statistics = statistics;
    co_return dumped;
}

}  // namespace gpudap::gpu
