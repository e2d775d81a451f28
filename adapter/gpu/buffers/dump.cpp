#include "gpu/buffers/dump.hpp"

#include <utility>

#include "base/words.hpp"

namespace gpudap::gpu {
namespace {

/// People write A.CSV as well as a.csv.
bool has_suffix(std::string file, std::string_view lower_case_suffix) {
    return lower_case(std::move(file)).ends_with(lower_case_suffix);
}

struct PartWriter {
    std::function<void(std::string_view)> write;
    std::optional<ElementType> type;
    bool is_npy = false;
    bool is_csv = false;
    std::uint64_t row_length = 1;
    Statistics statistics;

    Task<> take(std::uint64_t first, std::string bytes) {
        if (type) type->count_in(bytes, first, statistics);
        if (type && is_csv) bytes = type->as_csv(bytes, first, row_length);
        write(type && is_npy ? type->as_npy(std::move(bytes)) : std::move(bytes));
        co_return;
    }
};

}  // namespace

Task<Dumped> dump(debugger::Debugger& debugger, debugger::Context context, DumpCommand command,
                  std::function<void(std::string_view)> write, Work& work) {
    const Buffer buffer = co_await find_buffer(debugger, context.without_calls().in_decimal(), command.buffer);
    const Elements& elements = buffer.elements;
    if (command.limit && buffer.count > *command.limit) co_return Dumped{"", buffer.count, buffer.shape, elements.type};
    PartWriter writer{write, ElementType::of(elements.type, elements.element_size), has_suffix(command.file, ".npy"),
                      has_suffix(command.file, ".csv"), buffer.count / buffer.shape[0]};
    if (!writer.type && (writer.is_npy || writer.is_csv)) {
        throw Error(ErrorId::invalid_request,
                    "The elements are of type " + elements.type +
                        ", which is not a number. Cast the pointer, or dump raw bytes to a .bin file.");
    }
    if (writer.type && writer.is_npy) write(writer.type->npy_header(buffer.shape));
    const PartReader take = std::bind_front(&PartWriter::take, &writer);
    co_await read_in_parts(debugger, context, buffer, "nothing was written", take, work);
    Dumped dumped{command.file, buffer.count, buffer.shape, elements.type};
    if (writer.type) dumped.statistics = writer.statistics;
    co_return dumped;
}

}  // namespace gpudap::gpu
