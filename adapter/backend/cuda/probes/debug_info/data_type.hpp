#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "backend/cuda/probes/debug_info/dwarf.hpp"
#include "expr/types.hpp"

namespace gpudap::backend::probes {

struct DataType;
using SharedType = std::shared_ptr<const DataType>;

/// A type of the program's, with its typedefs and qualifiers taken off.
struct DataType {
    /// Nothing can be computed with an opaque type, such as `void`.
    enum class Kind : std::uint8_t { opaque, number, enumeration, half, bfloat, pointer, reference, array, record };

    Kind kind = Kind::opaque;
    /// The size is in bytes, and is 0 if it is unknown.
    std::uint64_t size = 0;
    /// A number or an enumeration has the values of this type.
    expr::Type number = expr::Type::signed_int;
    /// This is the type that a pointer or a reference leads to, or that an array holds.
    SharedType target;
    /// This entry lists the members.
    std::optional<Dwarf_Die> entry;

    bool is_float16() const { return kind == Kind::half || kind == Kind::bfloat; }
};

SharedType number_type(expr::Type number);
SharedType pointer_to(SharedType target);
/// The entry describes a type.
SharedType read_type(Dwarf_Die die);
/// The entry describes something that has a type, such as a variable.
SharedType type_of_entry(Dwarf_Die die);

struct Member {
    SharedType type;
    /// The offset is in bytes.
    std::uint64_t offset = 0;
    /// A bit field has so many bits, counted from the lowest of a whole value of its type. Any other member has 0.
    int bit_count = 0;
    int first_bit = 0;
};

/// This also finds inherited members, and those of unnamed unions. One that cannot be located is refused.
std::optional<Member> find_member(const DataType& type, std::string_view name);

}  // namespace gpudap::backend::probes
