#include "backend/cuda/probes/monitors/triton_library.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

std::set<int> library_files_in(const PtxModule& module) {
    std::set<int> files;
    for (const auto& [number, path] : module.files) {
        if (is_of_tritons_library(path)) files.insert(number);
    }
    return files;
}

}  // namespace

bool is_of_tritons_library(std::string_view file) {
    return mentions_any(file, {"/triton/language/", "/_inductor/runtime/triton_helpers.py"});
}

std::map<std::size_t, std::size_t> inputs_of_tritons_library(const PtxModule& module, const PtxFunction& function,
                                                             const ValueFlow& flow) {
    const std::set<int> library_files = library_files_in(module);
    if (library_files.empty()) return {};
    std::map<std::size_t, std::size_t> inputs;
    std::map<std::string_view, std::optional<std::size_t>> inputs_of_registers;
    std::optional<std::size_t> input_of_shared_memory;
    for (std::size_t index = function.first; index < function.end; ++index) {
        const PtxInstruction& instruction = module.instructions[index];
        if (!library_files.contains(instruction.source.file)) {
            for (const std::string_view name : flow.results_of(index)) {
                if (flow.format_of(name)) inputs_of_registers[name] = index;
            }
            continue;
        }
        const InstructionParts& parts = flow.parts_at(index);
        std::optional<std::size_t> input = parts.name().starts_with("ld") ? input_of_shared_memory : std::nullopt;
        for (const std::string_view name : flow.operands_of(index)) input = std::max(input, inputs_of_registers[name]);
        if (!input) continue;
        if (parts.writes_shared_memory()) input_of_shared_memory = input;
        for (const std::string_view name : flow.results_of(index)) inputs_of_registers[name] = input;
        if (instruction.location && !module.locations[*instruction.location].call) inputs[index] = *input;
    }
    return inputs;
}

}  // namespace gpudap::backend::probes
