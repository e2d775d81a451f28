#include "backend/cuda/probes/code/lines/compilers_lines.hpp"

#include <algorithm>
#include <span>

#include "backend/cuda/probes/code/lines/moved_instructions.hpp"
#include "backend/cuda/probes/code/lines/repeated_calls.hpp"
#include "backend/cuda/probes/refusal.hpp"

namespace gpudap::backend::probes {
namespace {

LineChain line_of(const PtxModule& module, const PtxInstruction& instruction) {
    LineChain line;
    if (instruction.has_line_zero) return line;
    for (std::optional<std::size_t> each = instruction.location; each; each = module.locations[*each].call) {
        const PtxLocation& location = module.locations[*each];
        line.links.push_back({location.source, location.column, std::string(location.function), *each + 1});
    }
    line.sure_links = line.links.size();
    return line;
}

}  // namespace

std::unique_ptr<PtxModule> matching_ptx(const PtxModule& embedded, std::string_view compilers_ptx) {
    if (compilers_ptx.empty()) return nullptr;
    try {
        auto module = std::make_unique<PtxModule>(std::string(compilers_ptx));
        const auto words_in = [](const PtxInstruction& each) { return words_of(each.text); };
        if (std::ranges::equal(module->instructions, embedded.instructions, {}, words_in, words_in)) return module;
    } catch (const Error&) {
        // A damaged file in a cache is no reason to leave the kernel unwatched.
        return nullptr;
    }
    return nullptr;
}

std::vector<LineChain> compilers_lines_of(const PtxModule& module, const PtxFunction& function) {
    const auto instructions = module.instructions_of(function);
    const auto differ = [](const PtxInstruction& one, const PtxInstruction& next) {
        return one.location != next.location || one.has_line_zero != next.has_line_zero;
    };
    std::vector<InstructionRun> runs;
    for (std::size_t first = 0; first < instructions.size();) {
        std::size_t end = first + 1;
        while (end < instructions.size() && !differ(instructions[end - 1], instructions[end])) ++end;
        // A compiler says the line again after a label.
        const bool has_label =
            std::ranges::binary_search(module.labels, function.first + first, {}, &PtxLabel::instruction);
        runs.push_back({instructions.subspan(first, end - first), line_of(module, instructions[first]), !has_label});
        first = end;
    }
    std::vector<LineChain> lines = lines_with_callers(std::move(runs));
    take_lines_from_twins(instructions, lines);
    return lines;
}

}  // namespace gpudap::backend::probes
