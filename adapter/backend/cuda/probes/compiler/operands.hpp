#pragma once

#include <optional>
#include <string_view>
#include <variant>

#include "backend/cuda/probes/compiler/guarded_memory.hpp"
#include "backend/cuda/probes/debug_info/debug_info.hpp"

namespace gpudap::backend::probes {

/// An object is data that has not been read yet.
struct Object {
    /// The object is in memory, or among the bits of an unsigned number.
    std::variant<Address, Number> place;
    int first_bit = 0;
    /// Only a bit field has this.
    int bit_count = 0;
};

/// An operand is what a part of an expression stands for: an object, a number, or the address that a pointer holds.
struct Operand {
    SharedType type;
    std::variant<Object, Number, Address> content;
};

Operand operand_for(const Number& number);

/// This does with operands what C++ does with objects and pointers. Whatever C++ would not allow is refused.
class Operands {
public:
    Operands(PtxWriter& writer, GuardedMemory& memory) : writer_(writer), memory_(memory) {}

    Operand of_variable(const ProgramVariable& variable);

    /// The result is no object. An array becomes a pointer, and a 16-bit float a `float`.
    Operand read(const Operand& operand);
    /// This also takes a pointer, and gives its address.
    Number as_number(const Operand& operand);
    /// This takes no pointer.
    Number as_arithmetic(const Operand& operand);

    /// As in the debugger, a pointer's members are those of what it points to.
    std::optional<Operand> member(const Operand& operand, std::string_view name);
    /// This gives the array inside an array class, such as `std::array`. Any other operand stays as it is.
    Operand elements_of(const Operand& operand);
    Operand dereference(const Operand& operand);
    static Operand address_of(const Operand& operand);
    Operand cast(const Operand& operand, const SharedType& type);
    /// This does not take `&&`, `||` and the comma.
    Operand apply(expr::Operator operation, const Operand& left, const Operand& right);
    Operand select(const std::string& predicate, const Operand& if_true, const Operand& if_false);

private:
    /// A reference becomes the object that it refers to.
    Operand object(SharedType type, const Object& place);
    Number bits_of(const Object& object, const DataType& type);
    Number read_register(const InRegister& storage);
    Operand distance(const Operand& left, const Operand& right);

    PtxWriter& writer_;
    GuardedMemory& memory_;
};

}  // namespace gpudap::backend::probes
