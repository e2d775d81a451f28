#include "backend/cuda/probes/debug_info/data_type.hpp"

#include <dwarf.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "backend/cuda/probes/refusal.hpp"
#include "backend/generated_names.hpp"
#include "backend/registry.hpp"

namespace gpudap::backend::probes {
namespace {

using TypeKind = DataType::Kind;

/// Damaged information could make a type its own part.
constexpr int deepest_type = 64;
constexpr std::uint64_t generic_address_class = 12;

SharedType shared(DataType type) {
    return std::make_shared<const DataType>(std::move(type));
}

std::optional<expr::Type> integer_of(std::uint64_t size, bool is_signed) {
    switch (size) {
        case 1: return is_signed ? expr::Type::signed_char : expr::Type::unsigned_char;
        case 2: return is_signed ? expr::Type::signed_short : expr::Type::unsigned_short;
        case 4: return is_signed ? expr::Type::signed_int : expr::Type::unsigned_int;
        case 8: return is_signed ? expr::Type::signed_long : expr::Type::unsigned_long;
        default: return std::nullopt;
    }
}

std::optional<expr::Type> base_number(Dwarf_Die die, std::uint64_t size) {
    switch (number_attribute(die, DW_AT_encoding).value_or(0)) {
        case DW_ATE_boolean: return size == 1 ? std::optional(expr::Type::boolean) : std::nullopt;
        case DW_ATE_signed:
        case DW_ATE_signed_char: return integer_of(size, true);
        case DW_ATE_unsigned:
        case DW_ATE_unsigned_char:
        case DW_ATE_UTF: return integer_of(size, false);
        case DW_ATE_float:
            if (size == 4) return expr::Type::single_float;
            return size == 8 ? std::optional(expr::Type::double_float) : std::nullopt;
        default: return std::nullopt;
    }
}

SharedType read_type_at(std::optional<Dwarf_Die> die, int depth);

/// nvcc does not name the underlying type, so it is guessed from the values, as the debugger does.
SharedType read_enumeration(Dwarf_Die die, std::uint64_t size) {
    const auto is_negative = [](Dwarf_Die each) {
        return static_cast<std::int64_t>(constant_bits(each).value_or(0)) < 0;
    };
    const auto fits_int = [](Dwarf_Die each) { return constant_bits(each).value_or(0) <= INT32_MAX; };
    const std::vector<Dwarf_Die> values = children_of(die);
    const bool is_signed =
        std::ranges::any_of(values, is_negative) || (size == 4 && std::ranges::all_of(values, fits_int));
    const std::optional<expr::Type> number = integer_of(size, is_signed);
    return shared({number ? TypeKind::enumeration : TypeKind::opaque, size, number.value_or(expr::Type::signed_int)});
}

SharedType read_array(Dwarf_Die die, SharedType element) {
    const std::vector<Dwarf_Die> ranges = children_of(die);
    for (std::size_t index = ranges.size(); index-- > 0;) {
        const std::uint64_t last = number_attribute(ranges[index], DW_AT_upper_bound).value_or(UINT64_MAX);
        const std::uint64_t count = number_attribute(ranges[index], DW_AT_count).value_or(last + 1);
        element = shared({.kind = TypeKind::array, .size = count * element->size, .target = element});
    }
    return element;
}

TypeKind kind_of_record(Dwarf_Die die, std::uint64_t size) {
    const std::optional<Float16> format = float16_format_of(text_attribute(die, DW_AT_name));
    if (!format || size != 2) return TypeKind::record;
    return *format == Float16::half ? TypeKind::half : TypeKind::bfloat;
}

SharedType read_type_at(std::optional<Dwarf_Die> die, int depth) {
    if (!die || depth > deepest_type) return shared({});
    const std::uint64_t size = number_attribute(*die, DW_AT_byte_size).value_or(0);
    const auto target = [&] { return read_type_at(referenced_entry(*die, DW_AT_type), depth + 1); };
    const int tag = dwarf_tag(&*die);
    switch (tag) {
        case DW_TAG_typedef:
        case DW_TAG_const_type:
        case DW_TAG_volatile_type:
        case DW_TAG_restrict_type: return target();
        case DW_TAG_base_type: {
            const std::optional<expr::Type> number = base_number(*die, size);
            return number ? number_type(*number) : shared({.size = size});
        }
        case DW_TAG_enumeration_type: return read_enumeration(*die, size);
        case DW_TAG_pointer_type:
        case DW_TAG_reference_type:
        case DW_TAG_rvalue_reference_type:
            if (number_attribute(*die, DW_AT_address_class).value_or(generic_address_class) != generic_address_class)
                return shared({});
            return shared({.kind = tag == DW_TAG_pointer_type ? TypeKind::pointer : TypeKind::reference,
                           .size = 8,
                           .target = target()});
        case DW_TAG_array_type: return read_array(*die, target());
        case DW_TAG_structure_type:
        case DW_TAG_class_type:
        case DW_TAG_union_type: return shared({.kind = kind_of_record(*die, size), .size = size, .entry = die});
        default: return shared({});
    }
}

std::optional<std::uint64_t> offset_of_member(Dwarf_Die die) {
    Dwarf_Attribute attribute{};
    Dwarf_Op* operations = nullptr;
    std::size_t count = 0;
    if (dwarf_hasattr(&die, DW_AT_declaration) != 0 || dwarf_hasattr(&die, DW_AT_data_bit_offset) != 0)
        return std::nullopt;
    if (dwarf_attr(&die, DW_AT_data_member_location, &attribute) == nullptr) return 0;
    const bool is_plain =
        dwarf_getlocation(&attribute, &operations, &count) == 0 && count == 1 && operations->atom == DW_OP_plus_uconst;
    return is_plain ? std::optional(operations->number) : std::nullopt;
}

Member read_member(Dwarf_Die die, std::string_view name) {
    const std::optional<std::uint64_t> offset = offset_of_member(die);
    if (!offset) refuse("the member '{}' has no fixed place in its object", name);
    Member member{type_of_entry(die), *offset};
    const std::optional<std::uint64_t> bit_count = number_attribute(die, DW_AT_bit_size);
    if (!bit_count) return member;
    // The offset of a bit field counts from the highest bit.
    const std::uint64_t bits = member.type->size * 8;
    const std::uint64_t above = number_attribute(die, DW_AT_bit_offset).value_or(UINT64_MAX);
    if (bits > 64 || above >= bits || *bit_count > bits - above) refuse("the bit field '{}' is packed", name);
    member.bit_count = static_cast<int>(*bit_count);
    member.first_bit = static_cast<int>(bits - above - *bit_count);
    return member;
}

std::optional<Member> find_member_at(const DataType& type, std::string_view name, int depth) {
    if (!type.entry || depth > deepest_type) return std::nullopt;
    std::vector<Dwarf_Die> parts;
    for (Dwarf_Die die : children_of(*type.entry)) {
        const int tag = dwarf_tag(&die);
        if (tag != DW_TAG_member && tag != DW_TAG_inheritance) continue;
        const std::string_view own_name = text_attribute(die, DW_AT_name);
        if (own_name == name) return read_member(die, name);
        // nvcc makes each base class a member with such a name.
        if (own_name.empty() || base_class_behind(own_name)) parts.push_back(die);
    }
    std::optional<Member> found;
    for (const Dwarf_Die& part : parts) {
        std::optional<Member> member = find_member_at(*type_of_entry(part), name, depth + 1);
        if (!member) continue;
        if (found) refuse("several base classes have a member '{}'", name);
        member->offset += read_member(part, name).offset;
        found = std::move(member);
    }
    return found;
}

}  // namespace

SharedType number_type(expr::Type number) {
    return shared({TypeKind::number, static_cast<std::uint64_t>(expr::size_of(number)), number});
}

SharedType pointer_to(SharedType target) {
    return shared({.kind = TypeKind::pointer, .size = 8, .target = std::move(target)});
}

SharedType read_type(Dwarf_Die die) {
    return read_type_at(die, 0);
}

SharedType type_of_entry(Dwarf_Die die) {
    return read_type_at(referenced_entry(die, DW_AT_type), 0);
}

std::optional<Member> find_member(const DataType& type, std::string_view name) {
    return find_member_at(type, name, 0);
}

}  // namespace gpudap::backend::probes
