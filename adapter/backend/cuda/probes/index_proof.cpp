#include "backend/cuda/probes/index_proof.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "backend/cuda/probes/code/coordinates.hpp"
#include "backend/cuda/probes/refusal.hpp"

namespace gpudap::backend::probes {
namespace {

/// A register that is used twice is spelled twice, so a formula could grow without bound.
constexpr int most_steps = 64;

struct Term {
    std::string text;
    expr::Type type = expr::Type::unsigned_int;
};

std::string_view spelling_of(expr::Type type) {
    if (expr::size_of(type) == 8) return expr::is_signed(type) ? "long" : "unsigned long";
    return expr::is_signed(type) ? "int" : "unsigned";
}

Term converted(const Term& term, expr::Type type) {
    return term.type == type ? term : Term{fmt::format("({}){}", spelling_of(type), term.text), type};
}

expr::Type as_unsigned(expr::Type type) {
    return expr::size_of(type) == 8 ? expr::Type::unsigned_long : expr::Type::unsigned_int;
}

expr::Type type_with_suffix(std::string_view suffix) {
    if (suffix == "s32") return expr::Type::signed_int;
    if (suffix == "s64") return expr::Type::signed_long;
    if (suffix == "u32" || suffix == "b32") return expr::Type::unsigned_int;
    if (suffix == "u64" || suffix == "b64") return expr::Type::unsigned_long;
    refuse("it is not computed from whole integers");
}

/// The arithmetic is unsigned wherever that gives the same bits, because C++ leaves a signed overflow undefined.
Term combined(const Term& left, std::string_view symbol, const Term& right, expr::Type type) {
    return {fmt::format("({} {} {})", converted(left, type).text, symbol, converted(right, type).text), type};
}

class IndexProver {
public:
    IndexProver(const PtxModule& module, const PtxFunction& function) : module_(module), function_(function) {
        for (std::size_t index = function.first; index < function.end; ++index) {
            const InstructionParts parts = split_instruction(module.instructions[index].text);
            if (parts.operands.empty() || parts.operands[0].starts_with('[')) continue;
            for (const std::string_view written : words_of(parts.operands[0])) setters_.emplace(written, parts);
        }
    }

    Term of_argument(std::string_view parameter, expr::Type type) {
        const auto found = std::ranges::find(function_.parameters, parameter);
        if (!function_.is_kernel || found == function_.parameters.end()) refuse("it is read from memory");
        if (std::cmp_not_equal(module_.symbols.at(parameter).size, expr::size_of(type)))
            refuse("it is a part of an argument");
        const auto index = static_cast<std::size_t>(found - function_.parameters.begin());
        const std::string name = fmt::format("argument_{}", index);
        arguments_[name] = {index, as_unsigned(type)};
        return {name, as_unsigned(type)};
    }

    Term of_operand(std::string_view operand, expr::Type type) {
        if (++steps_ > most_steps) refuse("its formula is too long");
        if (const std::optional<std::uint64_t> number = integer_in(operand)) {
            const bool is_long = expr::size_of(type) == 8;
            return converted(
                {fmt::format("{}u{}", is_long ? *number : *number & UINT32_MAX, is_long ? "l" : ""), as_unsigned(type)},
                type);
        }
        if (const std::optional<std::string> coordinate = coordinate_in_register(operand))
            return converted({*coordinate}, type);
        if (operand == "WARP_SZ") return converted({"warpSize", expr::Type::signed_int}, type);
        const auto setter = setters_.find(operand);
        if (setters_.count(operand) != 1 || !setter->second.guard.empty()) refuse("it is set in several places");
        if (function_.bits_of_register(operand) != 8 * expr::size_of(type))
            refuse("it is not computed from whole integers");
        return converted(of_instruction(setter->second, operand), type);
    }

    std::map<std::string, LaunchArgument> take_arguments() { return std::move(arguments_); }

private:
    Term of_instruction(const InstructionParts& parts, std::string_view result) {
        const std::size_t dot = parts.opcode.rfind('.');
        const std::string_view operation = parts.opcode.substr(0, dot);
        const expr::Type type = type_with_suffix(parts.opcode.substr(dot + 1));
        const bool widens = operation == "mul.wide" || operation.starts_with("cvt.");
        if (parts.operands.size() < 2 || (!widens && function_.bits_of_register(result) != 8 * expr::size_of(type)))
            refuse("it is not computed from whole integers");
        if (parts.operands[0] != result) refuse("it is a part of a larger value");
        if (operation == "ld.param")
            return of_argument(parts.operands[1].substr(1, parts.operands[1].size() - 2), type);
        Term first = of_operand(parts.operands[1], type);
        if (operation == "mov") return first;
        if (operation.starts_with("cvt.")) return converted(first, type_with_suffix(operation.substr(4)));
        if (operation == "neg") return combined({"0u"}, "-", first, as_unsigned(type));
        if (operation == "not") return {"(~" + first.text + ")", type};
        return of_two_or_three(parts, operation, first);
    }

    Term of_two_or_three(const InstructionParts& parts, std::string_view operation, const Term& first) {
        static const std::map<std::string_view, std::string_view> wrapping{{"add", "+"}, {"sub", "-"}, {"mul.lo", "*"},
                                                                           {"and", "&"}, {"or", "|"},  {"xor", "^"}};
        const expr::Type type = first.type;
        const auto operand = [&](std::size_t index) {
            return of_operand(index < parts.operands.size() ? parts.operands[index] : "", type);
        };
        if (const auto found = wrapping.find(operation); found != wrapping.end())
            return combined(first, found->second, operand(2), as_unsigned(type));
        if (operation == "div" || operation == "rem")
            return combined(first, operation == "div" ? "/" : "%", operand(2), type);
        if (operation == "mul.wide") return combined(first, "*", operand(2), expr::Type::unsigned_long);
        if (operation == "mad.lo") {
            const Term product = combined(first, "*", operand(2), as_unsigned(type));
            return combined(product, "+", operand(3), product.type);
        }
        // PTX and C++ differ on a shift by the whole width or more.
        const std::uint64_t places = integer_in(parts.operands.back()).value_or(UINT64_MAX);
        if (!is_one_of(operation, {"shl", "shr"}) || std::cmp_greater_equal(places, 8 * expr::size_of(type)))
            refuse("it is computed with {}", parts.opcode);
        return {fmt::format("({} {} {})", first.text, operation == "shl" ? "<<" : ">>", places), type};
    }

    const PtxModule& module_;
    const PtxFunction& function_;
    std::multimap<std::string_view, InstructionParts> setters_;
    std::map<std::string, LaunchArgument> arguments_;
    int steps_ = 0;
};

}  // namespace

std::optional<IndexFormula> prove_index(const DebugInfo& debug_info, std::size_t instruction,
                                        std::string_view variable) try {
    const std::optional<ProgramVariable> found = debug_info.find_local(variable, instruction);
    if (!found || found->type->kind != DataType::Kind::number || expr::is_floating(found->type->number) ||
        found->type->size < 4)
        return std::nullopt;
    const expr::Type type = found->type->number;
    const PtxModule& module = debug_info.module();
    IndexProver prover(module, module.functions.at(module.function_at(instruction)));
    Term term;
    if (const auto* const in_register = std::get_if<InRegister>(&found->storage)) {
        term = prover.of_operand(in_register->name, type);
    } else if (const auto* const known = std::get_if<ConstantBits>(&found->storage)) {
        term = prover.of_operand(std::to_string(known->bits), type);
    } else if (const auto* const in_memory = std::get_if<SymbolOffset>(&found->storage)) {
        term = prover.of_argument(in_memory->symbol->name, type);
    } else {
        return std::nullopt;
    }
    return IndexFormula{converted(term, type).text, prover.take_arguments()};
} catch (const Error&) {
    return std::nullopt;
}

}  // namespace gpudap::backend::probes
