#include "backend/cuda/probes/code/optimised_ptx.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "backend/cuda/probes/code/bytes.hpp"
#include "backend/cuda/probes/code/dropped_lines.hpp"
#include "backend/cuda/probes/code/insertions.hpp"
#include "backend/cuda/probes/code/restored_ptx.hpp"
#include "backend/labelled_text.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

/// The code of an instruction may be in several stretches, and in several kernels.
struct Stretch {
    std::string_view function;
    std::uint64_t start = 0;
    std::uint64_t end = 0;
};

/// The result has the stretches of each instruction. A kernel's code holds the functions that it calls.
std::vector<std::vector<Stretch>> stretches_of(const PtxModule& module, const Cubin& cubin) {
    std::map<int, std::vector<Stretch>> by_line;
    const std::vector<Cubin::LineRow> rows = cubin.ptx_lines().rows;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        const Cubin::LineRow& row = rows[index];
        const bool is_last = index + 1 == rows.size() || rows[index + 1].function != row.function;
        // The lines of the assembler's own functions count in some other text.
        if (!row.function.starts_with("__cuda_"))
            by_line[row.line].push_back({row.function, row.address, is_last ? row.address : rows[index + 1].address});
    }
    std::vector<std::vector<Stretch>> found;
    int line = 1;
    std::size_t counted = 0;
    for (const PtxInstruction& instruction : module.instructions) {
        const std::size_t offset = module.offset_of(instruction.text);
        line += static_cast<int>(std::count(&module.text[counted], &module.text[offset], '\n'));
        counted = offset;
        found.push_back(by_line[line]);
    }
    return found;
}

class LineRestorer {
public:
    /// The compiler's own PTX may be null. Its files have the same numbers as in the cubin.
    LineRestorer(const Cubin& cubin, const PtxModule* written) : table_(cubin.source_lines()) {
        if (written != nullptr && written->sections.contains(".debug_str"))
            written_names_ = written->sections.at(".debug_str");
        for (std::size_t index = 0; index < table_.rows.size(); ++index)
            rows_by_address_[{table_.rows[index].function, table_.rows[index].address}] = index;
    }

    std::optional<std::size_t> row_at(const Stretch& code) const {
        const auto after = rows_by_address_.upper_bound({code.function, code.start});
        if (after == rows_by_address_.begin() || std::prev(after)->first.first != code.function) return std::nullopt;
        return std::prev(after)->second;
    }

    /// The directives of the calls come first.
    std::string directives_for(std::size_t index) {
        const Cubin::LineRow& row = table_.rows[index];
        const std::string own = fmt::format("\n.loc {} {} 0", row.file, row.line);
        if (!row.call) return own + "\n";
        const Cubin::LineRow& call = table_.rows[*row.call];
        const std::size_t name = names_.try_emplace(row.inlined_function, names_.size()).first->second;
        return directives_for(*row.call) +
               fmt::format("{}, function_name $L__name{}, inlined_at {} {} 0\n", own, name, call.file, call.line);
    }

    std::string files_and_names() const {
        std::string text = "\n";
        for (const auto& [number, path] : table_.files) text += fmt::format(".file {} \"{}\"\n", number, path);
        if (names_.empty() && written_names_.empty()) return text;
        text += fmt::format(".section .debug_str\n{{\n{}\n", written_names_);
        for (const auto& [name, number] : names_) {
            text += fmt::format("$L__name{}:\n", number);
            for (const unsigned char letter : name) text += fmt::format(".b8 {}\n", letter);
            text += ".b8 0\n";
        }
        return text + "}\n";
    }

private:
    Cubin::LineTable table_;
    std::map<std::pair<std::string_view, std::uint64_t>, std::size_t> rows_by_address_;
    std::map<std::string, std::size_t> names_;
    std::string_view written_names_;
};

bool names_rounding(std::string_view opcode) {
    return mentions_any(opcode, {".rn", ".rz", ".rm", ".rp"});
}

bool is_of_floats(std::string_view opcode) {
    return mentions_any(opcode, {".f16", ".bf16", ".f32", ".f64"});
}

void note_machine_instruction(std::string_view code, bool is_of_division, Arithmetic& arithmetic) {
    constexpr unsigned opcode_mask = 0x1ff;
    constexpr unsigned product_with_constant = 0x820;
    // For floats, doubles and halves, these are the opcodes of sums, of products, and of both in one.
    static const std::set<unsigned> sums{0x21, 0x29, 0x30};
    static const std::set<unsigned> products{0x20, 0x28, 0x32};
    static const std::set<unsigned> fused{0x23, 0x2b, 0x31, 0x35};
    const unsigned opcode = record_at<std::uint16_t>(code, 0) & 0xfffU;
    // A division first scales its operands into a safe range.
    const auto constant = record_at<float>(code, 4);
    if (is_of_division && opcode == product_with_constant && (constant == 0.25F || constant == 0x1p24F)) return;
    arithmetic.adds = arithmetic.adds || sums.contains(opcode & opcode_mask);
    arithmetic.multiplies = arithmetic.multiplies || products.contains(opcode & opcode_mask);
    arithmetic.fuses = arithmetic.fuses || fused.contains(opcode & opcode_mask);
}

std::vector<Arithmetic> arithmetic_in(const PtxModule& module, const Cubin& cubin) {
    constexpr std::size_t instruction_size = 16;
    const std::vector<std::vector<Stretch>> stretches = stretches_of(module, cubin);
    std::vector<Arithmetic> found(stretches.size());
    for (std::size_t index = 0; index < found.size(); ++index) {
        const std::string_view opcode = split_instruction(module.instructions[index].text).opcode;
        if (!is_fusable_sum(opcode) && !is_fusable_term(opcode)) continue;
        for (const Stretch& code : stretches[index]) {
            const std::string_view text = cubin.section(fmt::format(".text.{}", code.function));
            for (std::uint64_t at = code.start; at < std::min(code.end, text.size()); at += instruction_size)
                note_machine_instruction(text.substr(at), opcode.starts_with("div."), found[index]);
        }
    }
    return found;
}

/// This gives, for each sum of floats or doubles that has code, whether that is a fused multiplication and addition.
/// A plain sum of halves may have that opcode too.
std::map<std::pair<std::string, std::size_t>, bool> fusions_in(const Cubin& cubin) {
    const PtxModule module(embedded_ptx(cubin));
    const std::vector<Arithmetic> arithmetic = arithmetic_in(module, cubin);
    std::map<std::pair<std::string, std::size_t>, bool> found;
    for (const PtxFunction& function : module.functions) {
        std::size_t sums = 0;
        for (std::size_t index = function.first; index < function.end; ++index) {
            const std::string_view opcode = split_instruction(module.instructions[index].text).opcode;
            if (!is_fusable_sum(opcode) || contains(opcode, "f16")) continue;
            ++sums;
            if (const Arithmetic& own = arithmetic[index]; own.adds || own.fuses)
                found[{std::string(function.name), sums}] = own.fuses;
        }
    }
    return found;
}

}  // namespace

std::string restored_optimised_ptx(const Cubin& cubin, std::string_view compilers_ptx) {
    const PtxModule module(embedded_ptx(cubin));
    const std::unique_ptr<PtxModule> written = matching_ptx(module, compilers_ptx);
    const std::vector<std::vector<Stretch>> stretches = stretches_of(module, cubin);
    LineRestorer lines(cubin, written.get());
    Insertions insertions;
    for (const PtxFunction& function : module.functions) {
        // Such a function of the maths library has no lines, but lies behind its kernel, whose last row runs on over
        // it.
        if (function.name.starts_with("__internal_")) continue;
        const auto instructions = std::span(module.instructions).subspan(function.first, function.end - function.first);
        std::vector<std::optional<std::size_t>> rows;
        for (const std::vector<Stretch>& code : std::span(stretches).subspan(function.first, instructions.size()))
            rows.push_back(code.empty() ? std::nullopt : lines.row_at(code.front()));
        if (!written) rows = with_guessed_rows(instructions, std::move(rows));
        std::string shown;
        for (std::size_t index = 0; index < rows.size(); ++index) {
            std::string own;
            if (const std::optional<std::size_t> row = rows[index]) {
                own = lines.directives_for(*row);
            } else if (written) {
                own = line_directives_of(*written, function.first + index);
            }
            if (own.empty() || std::exchange(shown, own) == own) continue;
            insertions.emplace(instructions[index].insertion_offset, own);
        }
    }
    // The sections come last, and the assembler has emptied them.
    const std::string text = with_insertions(module.text, insertions);
    return text.substr(0, text.find(".section")) + lines.files_and_names();
}

bool is_fusable_sum(std::string_view opcode) {
    return (opcode.starts_with("add.") || opcode.starts_with("sub.")) && is_of_floats(opcode) &&
           !names_rounding(opcode);
}

bool is_fusable_term(std::string_view opcode) {
    return (opcode.starts_with("mul.") || opcode.starts_with("div.")) && is_of_floats(opcode) &&
           !names_rounding(opcode);
}

bool may_fuse(const Cubin& cubin) {
    return !mentions_any(cubin.section(".note.nv.tkinfo"), {"fmad false", "fmad=false"});
}

std::vector<Arithmetic> arithmetic_in(const Cubin& cubin) {
    return arithmetic_in(PtxModule(embedded_ptx(cubin)), cubin);
}

void require_same_fusions(const Cubin& rebuilt, const Cubin& original) {
    const auto now = fusions_in(rebuilt);
    for (const auto& [sum, was_fused] : fusions_in(original)) {
        if (const auto found = now.find(sum); found != now.end() && found->second != was_fused)
            refuse("the assembler would round a sum in {} differently. Build it with -G", sum.first);
    }
}

}  // namespace gpudap::backend::probes
