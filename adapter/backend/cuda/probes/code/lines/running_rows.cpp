#include "backend/cuda/probes/code/lines/running_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <string>
#include <utility>

#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

/// The instruction writes memory, or needs its whole warp.
bool stays_in_place(const PtxInstruction& instruction) {
    return is_one_of(split_instruction(instruction.text).name(),
                     {"st", "atom", "red", "cp", "sust", "multimem", "ldmatrix", "stmatrix", "mma", "wmma", "wgmma"});
}

std::string own_line_of(const InstructionRun& run) {
    if (run.line.links.empty()) return {};
    return fmt::format("{}:{}", run.line.links[0].source.file, run.line.links[0].source.line);
}

std::string opcodes_of_floats_and_memory(const InstructionRun& run) {
    std::string opcodes;
    for (const PtxInstruction& each : run.instructions) {
        const InstructionParts parts = split_instruction(each.text);
        if (parts.name() != "mov" && (is_of_floats(parts.opcode) || parts.name() == "ld" || stays_in_place(each)))
            opcodes += fmt::format(" {}", parts.opcode);
    }
    return opcodes;
}

// The rounds of an unrolled loop do the same to floats and to memory, between the same other lines.
void trust_later_rounds(std::span<InstructionRun> runs) {
    std::set<std::string> sure_looks;
    std::vector<std::pair<std::string, std::size_t>> unsure_looks;
    for (std::size_t index = 0; index < runs.size(); ++index) {
        const std::string line = own_line_of(runs[index]);
        if (line.empty()) continue;
        const std::string look = line + opcodes_of_floats_and_memory(runs[index]);
        for (const std::size_t neighbour : {index - 1, index + 1}) {
            const std::string other = neighbour < runs.size() ? own_line_of(runs[neighbour]) : line;
            if (other == line || other.empty()) continue;
            std::string whole = fmt::format("{} {} {}", look, neighbour < index ? "after" : "before", other);
            if (runs[index].line.sure_links > 0) {
                sure_looks.insert(std::move(whole));
            } else {
                unsure_looks.emplace_back(std::move(whole), index);
            }
        }
    }
    for (const auto& [look, index] : unsure_looks) {
        if (sure_looks.contains(look)) runs[index].line.sure_links = 1;
    }
}

// Line 0 comes at the start of a block, or with an instruction that stands for those of several ways. A write is never
// moved ahead of its branch, and what takes a value from the same line is a part of that statement.
void trust_rest_of_line(const PtxModule& module, std::span<InstructionRun> runs) {
    const LineChain* last_sure = nullptr;
    std::set<std::string_view> its_results;
    const auto goes_on = [&](const PtxInstruction& each) {
        const auto is_result = [&](std::string_view word) { return its_results.contains(word); };
        return stays_in_place(each) || std::ranges::any_of(split_instruction(each.text).read_words(), is_result);
    };
    for (InstructionRun& run : runs) {
        const auto first = static_cast<std::size_t>(run.instructions.data() - module.instructions.data());
        const bool has_same_line = last_sure != nullptr &&
                                   std::ranges::equal(run.line.links, last_sure->links, &LineChain::Link::has_place_of);
        if (run.line.sure_links == 0 && has_same_line && !module.starts_block(first) &&
            std::ranges::any_of(run.instructions, goes_on))
            run.line.sure_links = 1;
        if (run.line.sure_links == 0) continue;
        if (!has_same_line) its_results.clear();
        last_sure = &run.line;
        for (const PtxInstruction& each : run.instructions)
            std::ranges::copy(split_instruction(each.text).written_words(),
                              std::inserter(its_results, its_results.end()));
    }
}

// A macro often gives a whole kernel one line, whose only row starts in the prologue.
void trust_only_line(std::span<InstructionRun> runs) {
    std::set<std::pair<int, int>> lines;
    for (const InstructionRun& run : runs) {
        if (!run.line.links.empty())
            lines.emplace(run.line.links.back().source.file, run.line.links.back().source.line);
    }
    if (lines.size() != 1) return;
    for (InstructionRun& run : runs) {
        if (run.line.links.size() == 1) run.line.sure_links = 1;
    }
}

}  // namespace

void trust_rows_that_run_on(const PtxModule& module, std::span<InstructionRun> runs) {
    trust_only_line(runs);
    trust_later_rounds(runs);
    trust_rest_of_line(module, runs);
}

}  // namespace gpudap::backend::probes
