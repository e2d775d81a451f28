#include "backend/cuda/probes/compiler/operands.hpp"

#include <utility>

#include "backend/cuda/probes/compiler/maths.hpp"
#include "backend/cuda/probes/refusal.hpp"

namespace gpudap::backend::probes {
namespace {

bool is_pointer(const Operand& value) {
    return std::holds_alternative<Address>(value.content);
}

}  // namespace

Operand operand_for(const Number& number) {
    return {number_type(number.type), number};
}

Number Operands::read_register(const InRegister& storage) {
    using Width = PtxWriter::Width;
    if (storage.bits == 1) return convert(writer_, {expr::Type::boolean, storage.name}, expr::Type::unsigned_int);
    if (storage.bits == 64)
        return {expr::Type::unsigned_long, writer_.compute(Width::bits64, "mov.b64", {storage.name})};
    if (storage.bits == 32)
        return {expr::Type::unsigned_int, writer_.compute(Width::bits32, "mov.b32", {storage.name})};
    if (storage.bits != 16) refuse("a variable is in a register of {} bits", storage.bits);
    const std::string copy = writer_.compute(Width::bits16, "mov.b16", {storage.name});
    return {expr::Type::unsigned_int, writer_.compute(Width::bits32, "cvt.u32.u16", {copy})};
}

Operand Operands::of_variable(const ProgramVariable& variable) {
    if (const auto* const symbol = std::get_if<SymbolOffset>(&variable.storage))
        return object(variable.type, {Address{.symbol = symbol->symbol, .offset = symbol->offset}});
    if (const auto* const behind = std::get_if<BehindRegister>(&variable.storage))
        return object(variable.type,
                      {Address{.held_in = behind->name, .offset = static_cast<std::uint64_t>(behind->offset)}});
    if (const auto* const known = std::get_if<ConstantBits>(&variable.storage))
        return object(variable.type, {constant(writer_, {expr::Type::unsigned_long, known->bits})});
    const auto& storage = std::get<InRegister>(variable.storage);
    if (variable.type->size * 8 > static_cast<std::uint64_t>(std::max(storage.bits, 8)))
        refuse("only a part of a variable is in its register");
    return object(variable.type, {read_register(storage)});
}

Operand Operands::object(SharedType type, const Object& place) {
    if (type->kind != DataType::Kind::reference) return {std::move(type), place};
    return {type->target, Object{Address{.held_in = bits_of(place, *type).held_in}}};
}

// The result has the width of the type's register. Only a bit field's value is already extended to that.
Number Operands::bits_of(const Object& object, const DataType& type) {
    const auto* const address = std::get_if<Address>(&object.place);
    Number bits = address != nullptr ? memory_.load(*address, type.size) : std::get<Number>(object.place);
    const int width = 8 * expr::size_of(bits.type);
    const int end = object.first_bit + (object.bit_count > 0 ? object.bit_count : static_cast<int>(type.size * 8));
    if (end > width) refuse("only a part of a variable is in its register");
    if (object.first_bit > 0 || object.bit_count > 0) {
        const char sign = expr::is_signed(type.number) && !expr::is_floating(type.number) ? 's' : 'u';
        bits.held_in =
            writer_.compute(width_of(bits.type), fmt::format("bfe.{}{}", sign, width),
                            {bits.held_in, std::to_string(object.first_bit), std::to_string(end - object.first_bit)});
    }
    return convert(writer_, bits, type.size == 8 ? expr::Type::unsigned_long : expr::Type::unsigned_int);
}

Operand Operands::read(const Operand& operand) {
    using Kind = DataType::Kind;
    const auto* const object = std::get_if<Object>(&operand.content);
    if (object == nullptr) return operand;
    const DataType& type = *operand.type;
    if (type.kind == Kind::array) return {pointer_to(type.target), address_of(operand).content};
    if (type.kind == Kind::record || type.kind == Kind::opaque)
        refuse("a probe computes only with numbers and pointers");
    const Number bits = bits_of(*object, type);
    if (type.kind == Kind::pointer) return {operand.type, Address{.held_in = bits.held_in}};
    if (type.is_float16())
        return operand_for(type.kind == Kind::half ? half_from_bits(writer_, bits) : bfloat_from_bits(writer_, bits));
    if (expr::is_floating(type.number)) return {operand.type, Number{type.number, bits.held_in}};
    // C++ promotes a bit field to `int` if that holds all its values, whatever its own type is.
    if (object->bit_count > 0 && object->bit_count < 32 && type.size >= 4 && type.kind == Kind::number)
        return operand_for(convert(writer_, bits, expr::Type::signed_int));
    // The rest of a `bool`'s register may hold anything.
    const Number own = type.number == expr::Type::boolean ? convert(writer_, bits, expr::Type::unsigned_char) : bits;
    return {operand.type, convert(writer_, own, type.number)};
}

Number Operands::as_number(const Operand& operand) {
    const Operand value = read(operand);
    return is_pointer(value) ? memory_.as_number(std::get<Address>(value.content)) : std::get<Number>(value.content);
}

Number Operands::as_arithmetic(const Operand& operand) {
    const Operand value = read(operand);
    if (is_pointer(value)) refuse("a pointer stands where a number must");
    return std::get<Number>(value.content);
}

std::optional<Operand> Operands::member(const Operand& operand, std::string_view name) {
    const bool is_indirect =
        operand.type->kind == DataType::Kind::pointer || operand.type->kind == DataType::Kind::array;
    const Operand whole = is_indirect ? dereference(operand) : operand;
    const auto* const outer = std::get_if<Object>(&whole.content);
    const std::optional<Member> found = find_member(*whole.type, name);
    if (outer == nullptr || !found) return std::nullopt;
    Object inner{outer->place, outer->first_bit + found->first_bit, found->bit_count};
    if (auto* const address = std::get_if<Address>(&inner.place)) {
        address->offset += found->offset;
    } else {
        inner.first_bit += static_cast<int>(8 * found->offset);
    }
    return object(found->type, inner);
}

Operand Operands::elements_of(const Operand& operand) {
    if (operand.type->kind != DataType::Kind::record) return operand;
    for (const std::string_view name : {"_M_elems", "__elems_", "__data_"}) {
        if (std::optional<Operand> elements = member(operand, name)) return std::move(*elements);
    }
    return operand;
}

Operand Operands::dereference(const Operand& operand) {
    const Operand value = read(operand);
    if (!is_pointer(value)) refuse("something that is no pointer or array is used as one");
    return object(value.type->target, {std::get<Address>(value.content)});
}

Operand Operands::address_of(const Operand& operand) {
    const auto* const object = std::get_if<Object>(&operand.content);
    const auto* const address = object != nullptr ? std::get_if<Address>(&object->place) : nullptr;
    if (address == nullptr || object->bit_count > 0) refuse("it needs the address of something that is not in memory");
    return {pointer_to(operand.type), *address};
}

Operand Operands::cast(const Operand& operand, const SharedType& type) {
    const Operand value = read(operand);
    if (type->kind == DataType::Kind::number || type->kind == DataType::Kind::enumeration)
        return {type, convert(writer_, as_number(value), type->number)};
    if (type->kind != DataType::Kind::pointer) refuse("a probe casts only to numbers and pointers");
    if (!is_pointer(value))
        return {type, Address{.held_in = convert(writer_, as_number(value), expr::Type::unsigned_long).held_in}};
    // A cast from one class to another may move the pointer.
    const std::optional<Dwarf_Die>& from = value.type->target->entry;
    const std::optional<Dwarf_Die>& to = type->target->entry;
    if (from && to && from->addr != to->addr && !value.type->target->is_float16() && !type->target->is_float16())
        refuse("a probe does not cast between classes");
    return {type, value.content};
}

Operand Operands::distance(const Operand& left, const Operand& right) {
    const std::uint64_t stride = left.type->target->size;
    if (stride == 0 || stride != right.type->target->size)
        refuse("it subtracts pointers of different or unknown sizes");
    const Number first = as_number(left);
    const Number bytes = convert(writer_, probes::apply(writer_, expr::Operator::subtract, first, as_number(right)),
                                 expr::Type::signed_long);
    return operand_for(compute(writer_, bytes.type, "div", {bytes.held_in, std::to_string(stride)}));
}

Operand Operands::apply(expr::Operator operation, const Operand& left, const Operand& right) {
    using expr::Operator;
    const Operand first = read(left);
    const Operand second = read(right);
    const bool compares = operation >= Operator::less && operation <= Operator::not_equal;
    if (compares || (!is_pointer(first) && !is_pointer(second))) {
        const Number number = as_number(first);
        return operand_for(probes::apply(writer_, operation, number, as_number(second)));
    }
    if (operation == Operator::add && !is_pointer(first)) return apply(operation, second, first);
    if (!is_pointer(first) || (operation != Operator::add && operation != Operator::subtract))
        refuse("an operator does not take a pointer");
    if (operation == Operator::subtract && is_pointer(second)) return distance(first, second);
    const std::uint64_t size = first.type->target->size;
    return {first.type, memory_.advanced(std::get<Address>(first.content), as_arithmetic(second),
                                         operation == Operator::add ? size : 0 - size)};
}

Operand Operands::select(const std::string& predicate, const Operand& if_true, const Operand& if_false) {
    const Number first = as_number(if_true);
    Operand chosen = operand_for(probes::select(writer_, predicate, first, as_number(if_false)));
    if (!is_pointer(if_true) && !is_pointer(if_false)) return chosen;
    return cast(chosen, is_pointer(if_true) ? if_true.type : if_false.type);
}

}  // namespace gpudap::backend::probes
