#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "backend/cuda/sass/formulas.hpp"
#include "backend/cuda/sass/sass.hpp"
#include "backend/labelled_text.hpp"
#include "base/words.hpp"
#include "mi/text.hpp"

namespace gpudap::backend {
namespace {

using OperationKind = Operation::Kind;

OperationKind kind_of(const sass::Parts& parts) {
    const std::string_view opcode = parts.opcode;
    const auto is = [opcode](std::initializer_list<std::string_view> opcodes) { return is_one_of(opcode, opcodes); };
    if (is({"LD", "LDG", "LDS", "LDL", "LDSM"})) return OperationKind::loads;
    if (is({"ATOM", "ATOMG", "ATOMS"})) return OperationKind::updates;
    if (opcode == "SYNCS" && parts.has("PHASECHK")) return OperationKind::tests_phase;
    if (opcode.starts_with("ST") || is({"RED", "REDG", "REDAS", "LDGSTS", "SYNCS", "SUST", "SURED"}))
        return OperationKind::stores;
    if (is({"SHFL", "VOTE", "VOTEU", "MATCH", "REDUX", "B2R", "ELECT"})) return OperationKind::exchanges;
    if (is({"BRA", "JMP", "BRX", "BRXU", "JMX", "JMXU"})) return OperationKind::jumps;
    if (is({"EXIT", "RET"})) return OperationKind::leaves;
    if (opcode == "CALL") return OperationKind::calls;
    if (opcode == "BPT") return OperationKind::traps;
    if (opcode == "NANOSLEEP") return OperationKind::sleeps;
    if (opcode == "BSYNC") return OperationKind::reconverges;
    if (opcode == "WARPSYNC") return OperationKind::warp_barrier;
    if (opcode == "UCGABAR_WAIT") return OperationKind::cluster_barrier;
    if (opcode == "BAR") return parts.has("ARV") ? OperationKind::stores : OperationKind::block_barrier;
    if (mentions_any(parts.operand(1), {"SR_CLOCK", "SR_GLOBALTIMER"})) return OperationKind::reads_clock;
    // Copy engines, textures and tensor cores work on memory that no operand shows.
    const bool hides_memory = mentions_any(opcode, {"UTMA", "UBLK", "UTC", "GMMA", "TEX", "TLD", "SU", "LDTM"});
    return opcode.empty() || hides_memory ? OperationKind::unknown : OperationKind::computes;
}

/// The results come first: any predicates, a register, and after a sum the predicates that take its carries.
std::size_t count_results(const sass::Parts& parts, OperationKind kind) {
    const auto is_predicate = [&parts](std::size_t index) {
        const std::optional<sass::Register> named = sass::register_in(parts.operand(index));
        return named && named->is_predicate();
    };
    const bool has_none = kind == OperationKind::jumps || kind == OperationKind::calls ||
                          kind == OperationKind::leaves ||
                          is_one_of(parts.opcode, {"BAR", "WARPSYNC", "NANOSLEEP", "BSYNC", "BSSY", "BREAK"});
    if (has_none || !sass::register_in(parts.operand(0))) return 0;
    if (mentions_any(parts.opcode, {"SETP", "PLOP3"})) return 2;
    if (is_predicate(0)) return is_one_of(parts.opcode, {"VOTE", "VOTEU", "FCHK", "SYNCS"}) ? 1 : 2;
    std::size_t count = 1;
    const std::size_t most = parts.opcode.starts_with("VOTE") ? 2 : 3;
    while (count < most && is_predicate(count)) ++count;
    return count;
}

int registers_in_result(const sass::Parts& parts) {
    if (parts.opcode.ends_with("MMA") || parts.opcode == "LDSM") return 4;
    // A funnel shift works on 64 bits, but gives 32 of them.
    if (parts.opcode.ends_with("SHF")) return 1;
    const bool is_pair =
        parts.has("WIDE") || parts.opcode.starts_with('D') || (parts.opcode == "CS2R" && !parts.has("32"));
    return is_pair ? 2 : static_cast<int>(std::max<std::uint64_t>(sass::size_of_data(parts) / 4, 1));
}

void add_registers(std::string_view operand, int count, std::vector<std::string>& names) {
    const std::optional<sass::Register> named = sass::register_in(operand);
    for (int word = 0; named && named->number && word < (named->is_predicate() ? 1 : count); ++word)
        names.push_back(named->name(word));
}

void add_inputs(const sass::Parts& parts, const std::vector<std::string_view>& sources, Operation& operation) {
    const bool has_wide_sources =
        !parts.opcode.ends_with("SHF") && (sass::size_of_data(parts) == 8 || parts.opcode.starts_with('D'));
    for (std::size_t index = 0; index < sources.size(); ++index) {
        const std::string_view source = sources[index];
        for (const std::string_view term : sass::terms_in_brackets(source))
            add_registers(term, parts.has("E") && !term.ends_with(".U32") ? 2 : 1, operation.inputs);
        add_registers(source, has_wide_sources || (parts.has("WIDE") && index == 2) ? 2 : 1, operation.inputs);
    }
}

/// One register may hold both, with the count in its upper half.
std::vector<std::string> barrier_arguments(const sass::Parts& parts) {
    const std::optional<sass::Register> second = sass::register_in(parts.operand(1));
    const std::string first = sass::value_of(parts.operand(0));
    const std::string number = sass::register_in(parts.operand(0)) ? first + " & 0xf" : first;
    if (parts.operands.size() < 2 || (second && second->is_predicate())) return {number, "0"};
    return {number,
            second && parts.operand(0) == parts.operand(1) ? first + " >> 16" : sass::value_of(parts.operand(1))};
}

std::vector<std::string> arguments_of(const sass::Parts& parts, OperationKind kind) {
    const std::optional<sass::Register> first = sass::register_in(parts.operand(0));
    if (kind == OperationKind::block_barrier) return barrier_arguments(parts);
    if (kind == OperationKind::warp_barrier)
        return {parts.has("ALL") ? "0xffffffff" : sass::value_of(parts.operand(0))};
    if (kind == OperationKind::calls && first) return {first->name()};
    const bool accumulates =
        parts.has("ADD") || parts.has("INC") || parts.has("DEC") || parts.has("XOR") || parts.has("ARRIVE");
    if (kind != OperationKind::updates || !accumulates || parts.operands.empty()) return {};
    const std::optional<sass::Register> addend = sass::register_in(parts.operands.back());
    if (addend && !addend->number) return {};
    return {addend ? addend->name() : "1"};
}

/// A call gets its arguments from R4 on. Under -G, a caller keeps its variables in R2, and from R16 on.
void add_registers_of_call(Operation& operation) {
    add_registers("R4", 4, operation.inputs);
    add_registers("R0", 1, operation.outputs);
    add_registers("R3", 13, operation.outputs);
}

}  // namespace

Flow flow_of_sass(std::string_view instruction) {
    const sass::Parts parts = sass::split(instruction);
    const std::string_view opcode = parts.opcode;
    const bool is_guarded = !parts.guard.empty();
    if ((opcode == "BRA" || opcode == "JMP") && !parts.operands.empty())
        return {Flow::Kind::jump, mi::to_number<std::uint64_t>(parts.operands.back(), 16),
                is_guarded || parts.mnemonic != opcode || parts.operands.size() > 1};
    if (kind_of(parts) == OperationKind::jumps) return {Flow::Kind::jump};
    if (opcode == "RET") return {Flow::Kind::return_to_caller, std::nullopt, is_guarded};
    if (is_guarded) return {};
    if (opcode == "EXIT") return {Flow::Kind::exit};
    // With a second operand, a barrier waits for only so many threads.
    if (opcode == "BAR" && parts.has("SYNC") && parts.operands.size() < 2) return {Flow::Kind::barrier};
    return {};
}

Operation operation_of_sass(std::string_view instruction) {
    const sass::Parts parts = sass::split(instruction);
    // The compiler pads with instructions that no thread runs.
    if (parts.guard == "!PT") return {.kind = OperationKind::computes};
    Operation operation{.kind = kind_of(parts), .is_volatile = parts.has("STRONG") || parts.has("MMIO")};
    const std::size_t results = std::min(count_results(parts, operation.kind), parts.operands.size());
    const std::vector<std::string_view> sources(parts.operands.begin() + static_cast<std::ptrdiff_t>(results),
                                                parts.operands.end());
    for (std::size_t index = 0; index < results; ++index)
        add_registers(parts.operands[index], registers_in_result(parts), operation.outputs);
    for (const std::string_view operand : parts.operands) {
        if (operand == "PR") {
            for (int number = 0; number < 7; ++number)
                (parts.opcode == "R2P" ? operation.outputs : operation.inputs).push_back(fmt::format("$P{}", number));
        }
    }
    add_inputs(parts, sources, operation);
    if (operation.kind == OperationKind::calls) add_registers_of_call(operation);
    operation.arguments = arguments_of(parts, operation.kind);

    // The formulas go by position, so they do not hold if an output is dropped or a predicate comes first.
    const std::optional<sass::Register> first = sass::register_in(parts.operand(0));
    if (results > 0 && first && first->number && !first->is_predicate())
        operation.formulas = sass::formulas_of(parts, sources);
    operation.literal = sass::loaded_literal(parts);
    const std::string_view moved = sass::moved_operand(parts).value_or("");
    if (sass::register_in(moved) && !operation.literal) operation.kind = OperationKind::copies;
    if (const std::vector<std::string_view> terms = sass::terms_in_brackets(moved);
        moved.starts_with("c[0x4]") && !terms.empty())
        operation.table_offset = mi::to_number<std::uint64_t>(terms.back(), 16).value_or(0);
    // Unoptimised code is full of moves from a register to itself.
    if (operation.kind == OperationKind::copies && operation.inputs == operation.outputs)
        return {.kind = OperationKind::computes};
    operation.guard = sass::value_of(parts.guard);
    add_registers(parts.guard, 1, operation.inputs);
    return operation;
}

}  // namespace gpudap::backend
