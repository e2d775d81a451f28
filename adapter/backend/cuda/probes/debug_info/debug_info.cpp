#include "backend/cuda/probes/debug_info/debug_info.hpp"

#include <dwarf.h>

#include <algorithm>
#include <span>

#include "backend/cuda/probes/refusal.hpp"
#include "backend/device_maths.hpp"
#include "backend/generated_names.hpp"

namespace gpudap::backend::probes {
namespace {

/// The template arguments of a function are no part of what a condition calls it.
std::string_view last_part_of(std::string_view name) {
    name = name.substr(0, name.find('<'));
    return name.substr(name.rfind(':') + 1);
}

/// The number of a PTX register is its name, read as a big-endian number.
std::string register_named(std::uint64_t number) {
    std::string name;
    for (; number != 0; number >>= 8) name.insert(name.begin(), static_cast<char>(number & 0xff));
    return name;
}

bool is_variable(Dwarf_Die die) {
    return dwarf_tag(&die) == DW_TAG_variable || dwarf_tag(&die) == DW_TAG_formal_parameter;
}

std::span<const Dwarf_Op> location_at(Dwarf_Die die, std::size_t instruction) {
    Dwarf_Attribute attribute{};
    Dwarf_Op* first = nullptr;
    std::size_t count = 0;
    const int found = dwarf_getlocation_addr(dwarf_attr_integrate(&die, DW_AT_location, &attribute),
                                             address_of_instruction(instruction), &first, &count, 1);
    return {first, found == 1 ? count : 0};
}

/// What an inlined copy leaves out is still in the function that it stems from, and hides any other of that name.
std::optional<Dwarf_Die> variable_in(Dwarf_Die scope, std::string_view name) {
    std::vector<Dwarf_Die> named = children_of(scope);
    std::erase_if(named,
                  [name](Dwarf_Die die) { return !is_variable(die) || text_attribute(die, DW_AT_name) != name; });
    if (named.size() > 1) refuse("several variables are called '{}' there", name);
    if (!named.empty()) return named.front();
    const std::optional<Dwarf_Die> origin = referenced_entry(scope, DW_AT_abstract_origin);
    return origin && origin->addr != scope.addr ? variable_in(*origin, name) : std::nullopt;
}

}  // namespace

DebugInfo::DebugInfo(const PtxModule& module) : module_(module), sections_(module), image_(sections_.bytes()) {
    for (const Dwarf_Die& unit : image_.units()) index(unit, "");
}

void DebugInfo::index(Dwarf_Die parent, const std::string& qualifier) {
    for (Dwarf_Die die : children_of(parent)) {
        const int tag = dwarf_tag(&die);
        Dwarf_Addr address = 0;
        if (tag == DW_TAG_subprogram && dwarf_lowpc(&die, &address) == 0) functions_[address] = die;
        const std::string name = readable_variable_name(std::string(text_attribute(die, DW_AT_name)));
        if (!name.empty() && tag != DW_TAG_member)
            globals_.emplace(last_part_of(name), Entry{qualifier + name, die, parent});
        if (tag != DW_TAG_subprogram) index(die, name.empty() ? qualifier : qualifier + name + "::");
    }
}

std::vector<Dwarf_Die> DebugInfo::scopes_at(std::size_t instruction) const {
    const std::uint64_t address = address_of_instruction(instruction);
    std::vector<Dwarf_Die> scopes;
    const auto after = functions_.upper_bound(address);
    std::vector<Dwarf_Die> candidates;
    if (after != functions_.begin()) candidates.push_back(std::prev(after)->second);
    while (true) {
        const auto found =
            std::ranges::find_if(candidates, [address](Dwarf_Die die) { return dwarf_haspc(&die, address) > 0; });
        if (found == candidates.end()) return scopes;
        scopes.insert(scopes.begin(), *found);
        candidates = children_of(*found);
    }
}

ProgramVariable DebugInfo::locate(Dwarf_Die die, std::string_view name, std::size_t instruction) const {
    const SharedType type = type_of_entry(die);
    if (const std::optional<std::uint64_t> bits = constant_bits(die)) return {type, ConstantBits{*bits}};
    const std::span<const Dwarf_Op> operations = location_at(die, instruction);
    if (operations.empty()) refuse("the compiler has kept no place for '{}' on that line", name);

    const Dwarf_Op* const first = operations.data();
    const std::size_t count = operations.size();
    const std::size_t function = module_.function_at(instruction);
    if (count == 1 && (first->atom == DW_OP_regx || first->atom == DW_OP_bregx)) {
        const std::string held_in = register_named(first->number);
        const int bits = module_.functions.at(function).bits_of_register(held_in);
        if (first->atom == DW_OP_regx && bits > 0 && bits <= 64) return {type, InRegister{held_in, bits}};
        if (first->atom == DW_OP_bregx && bits == 64)
            return {type, BehindRegister{held_in, static_cast<std::int64_t>(first->number2)}};
    }
    const bool adds_offset = count == 2 && operations[1].atom == DW_OP_plus_uconst;
    if (first->atom == DW_OP_addr && (count == 1 || adds_offset)) {
        const std::optional<SymbolOffset> place =
            sections_.symbol_at(first->number + (adds_offset ? operations[1].number : 0));
        if (place && place->symbol->function.value_or(function) == function) return {type, *place};
    }
    refuse("'{}' is kept in a way that a probe cannot read", name);
}

std::optional<ProgramVariable> DebugInfo::find_local(std::string_view name, std::size_t instruction) const {
    for (Dwarf_Die scope : scopes_at(instruction)) {
        if (const std::optional<Dwarf_Die> die = variable_in(scope, name)) return locate(*die, name, instruction);
        if (dwarf_tag(&scope) != DW_TAG_lexical_block) break;
    }
    return std::nullopt;
}

std::set<std::string> DebugInfo::wide_registers_at(std::size_t instruction) const {
    const PtxFunction& function = module_.functions.at(module_.function_at(instruction));
    std::set<std::string> registers;
    for (const Dwarf_Die& scope : scopes_at(instruction)) {
        for (const Dwarf_Die& die : children_of(scope)) {
            for (const Dwarf_Op& operation :
                 is_variable(die) ? location_at(die, instruction) : std::span<const Dwarf_Op>()) {
                if (operation.atom != DW_OP_regx && operation.atom != DW_OP_bregx) continue;
                std::string name = register_named(operation.number);
                if (function.bits_of_register(name) == 64) registers.insert(std::move(name));
            }
        }
    }
    return registers;
}

// A name is taken from any namespace, provided that only one has it. The debugger rejects one that is not visible.
std::vector<DebugInfo::Entry> DebugInfo::entries_named(std::string_view name, std::initializer_list<int> tags) const {
    const std::string ending = name.starts_with("::") ? std::string(name) : "::" + std::string(name);
    std::vector<Entry> entries;
    for (auto [each, end] = globals_.equal_range(last_part_of(name)); each != end; ++each) {
        Entry entry = each->second;
        const std::string whole = "::" + entry.qualified_name;
        const bool fits = name.starts_with("::") ? whole == ending : whole.ends_with(ending);
        if (fits && std::ranges::count(tags, dwarf_tag(&entry.die)) > 0) entries.push_back(std::move(entry));
    }
    return entries;
}

std::optional<ProgramVariable> DebugInfo::find_global(std::string_view name, std::size_t instruction) const {
    std::vector<Entry> entries = entries_named(name, {DW_TAG_variable, DW_TAG_enumerator});
    if (entries.empty()) return std::nullopt;
    const std::optional<std::uint64_t> constant = constant_bits(entries.front().die);
    const auto is_same_constant = [&](const Entry& each) { return constant && constant_bits(each.die) == constant; };
    if (entries.size() > 1 && !std::ranges::all_of(entries, is_same_constant))
        refuse("several things are called '{}'", name);
    ProgramVariable variable = locate(entries.front().die, name, instruction);
    if (dwarf_tag(&entries.front().die) == DW_TAG_enumerator) variable.type = read_type(entries.front().parent);
    return variable;
}

SharedType DebugInfo::find_type(std::string_view name) const {
    SharedType found;
    for (const Entry& entry : entries_named(name, {DW_TAG_typedef, DW_TAG_structure_type, DW_TAG_class_type,
                                                   DW_TAG_union_type, DW_TAG_enumeration_type})) {
        const SharedType type = read_type(entry.die);
        const auto traits = [](const DataType& each) {
            return std::tuple(each.kind, each.size, each.number, each.entry.value_or(Dwarf_Die()).addr, each.target);
        };
        if (found && traits(*found) != traits(*type)) refuse("several types are called '{}'", name);
        found = type;
    }
    return found;
}

bool DebugInfo::has_own_function(std::string_view name) const {
    for (auto [each, end] = globals_.equal_range(name); each != end; ++each) {
        Dwarf_Die die = each->second.die;
        const auto file = module_.files.find(static_cast<int>(number_attribute(die, DW_AT_decl_file).value_or(0)));
        if (dwarf_tag(&die) != DW_TAG_subprogram || file == module_.files.end()) continue;
        if (!is_maths_library_header(file->second)) return true;
    }
    return false;
}

}  // namespace gpudap::backend::probes
