// These read what the condition of a `gpu find` names: the frame's variables, the element, and other buffers.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "debugger/debugger.hpp"
#include "expr/value.hpp"
#include "gpu/buffers/buffer.hpp"
#include "gpu/buffers/element_type.hpp"

namespace gpudap::gpu {

/// The debugger evaluates this once. An Error says why it is no number.
Task<expr::Value> read_constant(debugger::Debugger& debugger, debugger::Context context, std::string expression);

/// A field is a number inside each element.
struct Field {
    std::uint64_t offset = 0;
    ElementType type;

    expr::Value in(std::string_view element) const { return type.first_number_in(element.substr(offset)); }
};

/// `parts` leads from an element to the field, as ".at.x" does, and is empty if the element is the number. Errors call
/// the field `name`.
Task<Field> find_field(debugger::Debugger& debugger, debugger::Context context, Elements elements, std::string parts,
                       std::string name);

/// This holds the pages of a buffer that a condition has asked for so far.
class PagedBuffer {
public:
    PagedBuffer(Elements elements, debugger::Memory::Route route);

    const Elements& elements() const { return elements_; }
    /// The bytes are empty if the element is outside the buffer, or if its page must be read first.
    std::string_view element_at(expr::Wide index);
    bool lacks_page() const { return wanted_page_.has_value(); }
    Task<> read_wanted_page(debugger::Memory& memory);

private:
    Elements elements_;
    debugger::Memory::Route route_;
    std::uint64_t per_page_;
    std::uint64_t count_;
    std::map<std::uint64_t, std::string> pages_;
    std::optional<std::uint64_t> wanted_page_;
};

}  // namespace gpudap::gpu
