#include "backend/cuda/probes/service/loaded_code.hpp"

#include <algorithm>
#include <map>

#include "backend/cuda/probes/code/code_addresses.hpp"
#include "backend/cuda/probes/code/restored_ptx.hpp"
#include "backend/cuda/probes/index_proof.hpp"
#include "backend/cuda/probes/refusal.hpp"
#include "backend/probe_messages.hpp"

namespace gpudap::backend::probes {
namespace {

/// The restored text keeps each instruction of the cubin's own, in the same order.
std::size_t instruction_at_offset(const Cubin& cubin, const PtxModule& restored, const std::string& function,
                                  std::uint64_t offset) {
    const auto found = std::ranges::find(restored.functions, function, &PtxFunction::name);
    if (found == restored.functions.end()) refuse("its function has no PTX");
    const PtxModule embedded(embedded_ptx(cubin));
    const std::vector<std::optional<std::uint64_t>> addresses = code_addresses(embedded, cubin);
    for (std::size_t index = found->first; index < std::min(found->end, addresses.size()); ++index) {
        if (addresses[index] == offset) return index;
    }
    refuse("no instruction starts there");
}

}  // namespace

std::string function_of_section(const std::string& section) {
    return section.substr(std::min(section.size(), std::string_view(".text.").size()));
}

std::string answer_proof_question(const Cubin& code, const mi::Value& question) {
    const PtxModule module(restored_ptx(code));
    const DebugInfo debug_info(module);
    const std::string function = function_of_section(question["section"].text());
    const std::size_t instruction = instruction_at_offset(code, module, function, number_in(question, "offset"));

    std::vector<std::string> formulas;
    std::map<std::string, LaunchArgument> needed;
    for (const mi::Field& name : question["names"].fields()) {
        std::optional<IndexFormula> formula = prove_index(debug_info, instruction, name.value.view());
        if (!formula) continue;
        formulas.push_back(spell_tuple({{"name", mi::quote(name.value.view())}, {"text", mi::quote(formula->text)}}));
        needed.merge(formula->arguments);
    }
    std::vector<std::string> arguments;
    for (const auto& [index, parameter] : code.parameters(function)) {
        for (const auto& [name, argument] : needed) {
            const char* const type = expr::size_of(argument.type) == 8 ? "unsigned long" : "unsigned int";
            if (argument.index != index) continue;
            arguments.push_back(
                spell_tuple({{"name", mi::quote(name)},
                             {"type", mi::quote(type)},
                             {"read", mi::quote(fmt::format("*(@parameter {}*){:#x}", type, parameter.address))}}));
        }
    }
    return spell_fields({{"formulas", spell_list(formulas)}, {"arguments", spell_list(arguments)}});
}

}  // namespace gpudap::backend::probes
