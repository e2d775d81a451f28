// A buffer is a run of elements in memory, which the user names by a pointer, an array or a container.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "debugger/debugger.hpp"
#include "gpu/commands/command.hpp"

namespace gpudap::gpu {

/// These are the lengths of an array's dimensions, with the outermost first.
using Shape = std::vector<std::uint64_t>;

std::uint64_t count_in(const Shape& shape);
/// This spells a flat index as the subscripts that reach its element, as in "[3][4]".
std::string subscripts_of(std::uint64_t index, const Shape& shape);

/// This says where the elements begin, and what each is.
struct Elements {
    debugger::MemoryPlace place;
    /// This expression names the first one.
    std::string first;
    std::uint64_t element_size = 0;
    /// The type has no typedefs or qualifiers.
    std::string type;
    /// Only an array or a container knows its shape.
    Shape shape;
};

/// The elements of an array of arrays are the innermost ones. An Error says why the expression is no buffer.
Task<Elements> find_elements(debugger::Debugger& debugger, debugger::Context context, std::string expression);

/// This reads what `ptype` says of an expression.
Task<std::string> describe_type(debugger::Debugger& debugger, debugger::Context context, std::string expression);
/// This takes the type's name, with no typedefs or qualifiers, from that description.
std::string type_in(const std::string& description, const backend::Storage& storage);

struct Buffer {
    Elements elements;
    std::uint64_t count = 0;
    /// The product of these is the count.
    Shape shape;
};

/// A count that goes past the end of an array or a container is an Error.
Task<Buffer> find_buffer(debugger::Debugger& debugger, debugger::Context context, BufferName name);

/// This gets the index of a part's first element, and the bytes of a whole number of elements.
using PartReader = std::function<Task<>(std::uint64_t first, std::string bytes)>;

/// An Error says why some elements cannot be read, and ends with `consequence`.
Task<> read_in_parts(debugger::Debugger& debugger, debugger::Context context, Buffer buffer, std::string consequence,
                     PartReader take, Work& work);

}  // namespace gpudap::gpu
