#include "backend/cuda/probes/code/dropped_lines.hpp"

#include <algorithm>
#include <map>

#include "backend/cuda/probes/refusal.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

/// A pair of instructions that have become one are rarely further apart.
constexpr std::size_t most_steps_to_partner = 8;

// A conversion is left out, since it more often ends the line before than starts the next.
bool is_float_arithmetic(const InstructionParts& parts) {
    return (contains(parts.opcode, ".f") || contains(parts.opcode, ".bf")) &&
           is_one_of(parts.name(),
                     {"add", "sub", "mul", "fma", "div", "rcp", "sqrt", "rsqrt", "lg2", "ex2", "sin", "cos"});
}

/// The nearest instruction with code before this one is of its kind, and so has probably taken it in.
bool follows_partner(std::span<const PtxInstruction> instructions, std::span<const std::optional<std::size_t>> rows,
                     std::size_t index) {
    for (std::size_t distance = 1; distance <= std::min(index, most_steps_to_partner); ++distance) {
        const std::size_t earlier = index - distance;
        if (rows[earlier])
            return split_instruction(instructions[earlier].text).opcode ==
                   split_instruction(instructions[index].text).opcode;
    }
    return false;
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

std::string line_directives_of(const PtxModule& module, std::size_t instruction) {
    const PtxInstruction& own = module.instructions[instruction];
    return own.location && own.source.line != 0 ? "\n" + module.directives_of(own.location) : "";
}

// Such an instruction has the line that next takes its result, or else keeps the line before it.
std::vector<std::optional<std::size_t>> with_guessed_rows(std::span<const PtxInstruction> instructions,
                                                          std::vector<std::optional<std::size_t>> rows) {
    std::map<std::string_view, std::size_t> next_readers;
    for (std::size_t index = rows.size(); index-- > 0;) {
        const InstructionParts parts = split_instruction(instructions[index].text);
        const std::size_t results = parts.has_result() ? 1 : 0;
        std::optional<std::size_t> row = rows[index];
        for (const std::string_view word : words_of(results > 0 ? parts.operands[0] : "")) {
            if (const auto reader = next_readers.find(word); !row && reader != next_readers.end()) row = reader->second;
        }
        if (!row) continue;
        if (!rows[index] && is_float_arithmetic(parts) && !follows_partner(instructions, rows, index))
            rows[index] = row;
        for (const std::string_view operand : std::span(parts.operands).subspan(results)) {
            for (const std::string_view word : words_of(operand)) next_readers[word] = *row;
        }
    }
    return rows;
}

}  // namespace gpudap::backend::probes
