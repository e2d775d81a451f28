#include "backend/cuda/probes/code/lines/cubin_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "backend/cuda/probes/code/lines/repeated_calls.hpp"
#include "backend/cuda/probes/code/lines/running_rows.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

/// A pair of instructions that have become one are rarely further apart.
constexpr std::size_t most_steps_to_partner = 8;

// nvcc does so for GPUs before Blackwell, and then leaves one after each branch too.
bool has_empty_lines_between_blocks(const PtxModule& module) {
    bool has_blocks = false;
    for (const PtxLabel& label : module.labels) {
        if (!label.name.starts_with("$L__BB")) continue;
        if (!std::string_view(module.text).substr(0, module.offset_of(label.name)).ends_with("\n\n")) return false;
        has_blocks = true;
    }
    return has_blocks;
}

// No `.loc` stood between these instructions. If their rows differ, it had line 0, and the assembler has guessed.
void add_run(std::span<const PtxInstruction> instructions, std::span<const LineChain> lines,
             std::vector<InstructionRun>& runs) {
    const LineChain& shared = *std::ranges::max_element(lines, {}, [](const LineChain& each) {
        return std::tuple(each.is_sure(), each.sure_links, !each.links.empty());
    });
    const auto agrees = [&](const LineChain& each) {
        return !each.is_sure() || each.directives() == shared.directives();
    };
    if (std::ranges::all_of(lines, agrees)) {
        runs.push_back({instructions, shared});
        return;
    }
    for (std::size_t index = 0; index < lines.size(); ++index)
        runs.push_back({instructions.subspan(index, 1), {lines[index].links}});
}

// An instruction may repeat a call whose first round has left no line, and its callers may then be another line's.
void doubt_hidden_repeats(std::span<const PtxInstruction> instructions, std::span<LineChain> lines) {
    std::set<std::string_view> unsure_opcodes;
    for (std::size_t index = 0; index < lines.size(); ++index) {
        const std::string_view opcode = split_instruction(instructions[index].text).opcode;
        LineChain& line = lines[index];
        if (unsure_opcodes.contains(opcode))
            line.sure_links = std::min(line.sure_links, LineChain::links_in_one_directive);
        if (!line.is_sure()) unsure_opcodes.insert(opcode);
    }
}

// A conversion is left out, since it more often ends the line before than starts the next.
bool is_float_arithmetic(const InstructionParts& parts) {
    return is_of_floats(parts.opcode) && is_one_of(parts.name(), {"add", "sub", "mul", "fma", "div", "rcp", "sqrt",
                                                                  "rsqrt", "lg2", "ex2", "sin", "cos"});
}

/// The nearest instruction with a line before this one is of its kind, and so has probably taken it in.
bool follows_partner(std::span<const PtxInstruction> instructions, std::span<const LineChain> lines,
                     std::size_t index) {
    for (std::size_t distance = 1; distance <= std::min(index, most_steps_to_partner); ++distance) {
        const std::size_t earlier = index - distance;
        if (!lines[earlier].links.empty())
            return split_instruction(instructions[earlier].text).opcode ==
                   split_instruction(instructions[index].text).opcode;
    }
    return false;
}

// Arithmetic with no line gets the one that next takes its result.
void guess_from_readers(std::span<const PtxInstruction> instructions, std::span<LineChain> lines) {
    std::map<std::string_view, const LineChain*> next_readers;
    for (std::size_t index = lines.size(); index-- > 0;) {
        const InstructionParts parts = split_instruction(instructions[index].text);
        LineChain& own = lines[index];
        const LineChain* line = own.links.empty() ? nullptr : &own;
        for (const std::string_view word : parts.written_words()) {
            if (line == nullptr) line = next_readers[word];
        }
        if (line == nullptr) continue;
        if (own.links.empty() && is_float_arithmetic(parts) && !follows_partner(instructions, lines, index))
            own.links = line->links;
        for (const std::string_view word : parts.read_words()) next_readers[word] = line;
    }
}

}  // namespace

CubinLines::CubinLines(const Cubin& cubin, const PtxModule& module)
    : module_(module),
      stretches_(stretches_of(module, cubin)),
      table_(cubin.source_lines()),
      has_empty_lines_between_blocks_(has_empty_lines_between_blocks(module)) {
    for (std::size_t index = 0; index < table_.rows.size(); ++index) {
        const Cubin::LineRow& row = table_.rows[index];
        rows_by_address_[{row.function, row.address}] = index;
        if (row.call && table_.rows[*row.call].call)
            inner_calls_.emplace(row.file, row.line, table_.rows[*row.call].line);
    }
}

// The cubin's PTX has an empty line in place of each `.loc`, and of each comment.
bool CubinLines::may_start_line(std::size_t instruction) const {
    const std::size_t start = module_.offset_of(module_.instructions[instruction - 1].text);
    const std::size_t end = module_.offset_of(module_.instructions[instruction].text);
    const std::string_view gap = std::string_view(module_.text).substr(start, end - start);
    const bool has_extra_line = has_empty_lines_between_blocks_ && module_.starts_block(instruction);
    const std::size_t first = gap.find("\n\n");
    return first != std::string_view::npos && (!has_extra_line || contains(gap.substr(first + 1), "\n\n"));
}

std::optional<std::size_t> CubinLines::row_at(const Stretch& code) const {
    const auto after = rows_by_address_.upper_bound({code.function, code.start});
    if (after == rows_by_address_.begin() || std::prev(after)->first.first != code.function) return std::nullopt;
    return std::prev(after)->second;
}

LineChain CubinLines::line_of_row(std::size_t index) {
    const Cubin::LineRow& row = table_.rows[index];
    LineChain line = row.call ? line_of_row(*row.call) : LineChain();
    LineChain::Link own{{static_cast<int>(row.file), row.line}};
    if (row.call) {
        own.function = fmt::format("$L__name{}", names_.try_emplace(row.inlined_function, names_.size()).first->second);
        std::size_t& call = line.links[0].call;
        const std::size_t outer = line.links.size() > 1 ? line.links[1].call : 0;
        const Cubin::LineRow& site = table_.rows[*row.call];
        call = calls_.try_emplace({site.file, site.line, outer, own.function}, calls_.size() + 1).first->second;
    }
    line.links.insert(line.links.begin(), own);
    line.sure_links = line.links.size();
    // The assembler may take a call at some line of a header for one at the user's line of that number.
    if (line.links.size() == 2 && inner_calls_.contains({row.file, row.line, line.links[1].source.line}))
        line.sure_links = 1;
    return line;
}

// A row is sure only where it starts. It runs on over instructions with line 0, and into the next call of its function.
LineChain CubinLines::own_line_of(std::size_t instruction) {
    LineChain line;
    for (const Stretch& code : stretches_[instruction]) {
        const std::optional<std::size_t> row = row_at(code);
        if (!row) continue;
        if (table_.rows[*row].address == code.start) return line_of_row(*row);
        if (line.links.empty()) line = {line_of_row(*row).links};
    }
    return line;
}

std::vector<LineChain> CubinLines::lines_of(const PtxFunction& function) {
    const auto instructions = module_.instructions_of(function);
    std::vector<InstructionRun> runs;
    std::vector<LineChain> lines;
    for (std::size_t index = function.first; index < function.end; ++index) {
        lines.push_back(own_line_of(index));
        if (index + 1 < function.end && !may_start_line(index + 1)) continue;
        add_run(std::span(module_.instructions).first(index + 1).last(lines.size()), lines, runs);
        lines.clear();
    }
    trust_rows_that_run_on(module_, runs);
    lines = lines_with_callers(std::move(runs));
    doubt_hidden_repeats(instructions, lines);
    guess_from_readers(instructions, lines);
    return lines;
}

std::string CubinLines::files_and_names(std::string_view other_names) const {
    std::string text = "\n";
    for (const auto& [number, path] : table_.files) text += fmt::format(".file {} \"{}\"\n", number, path);
    if (names_.empty() && other_names.empty()) return text;
    text += fmt::format(".section .debug_str\n{{\n{}\n", other_names);
    for (const auto& [name, number] : names_) {
        text += fmt::format("$L__name{}:\n", number);
        for (const unsigned char letter : name) text += fmt::format(".b8 {}\n", letter);
        text += ".b8 0\n";
    }
    return text + "}\n";
}

}  // namespace gpudap::backend::probes
