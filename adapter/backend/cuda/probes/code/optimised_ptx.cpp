#include "backend/cuda/probes/code/optimised_ptx.hpp"

#include <vector>

#include "backend/cuda/probes/code/insertions.hpp"
#include "backend/cuda/probes/code/lines/compilers_lines.hpp"
#include "backend/cuda/probes/code/lines/cubin_lines.hpp"
#include "backend/cuda/probes/code/restored_ptx.hpp"

namespace gpudap::backend::probes {
namespace {

using Trust = PtxLocation::Trust;

// With no line of its own, an instruction has the one before it.
std::vector<std::string> directives_without_ptx(CubinLines& table, const PtxFunction& function) {
    std::vector<std::string> directives;
    LineChain line;
    for (const LineChain& own : table.lines_of(function)) {
        line = own.links.empty() ? LineChain{line.links} : own;
        directives.push_back(line.directives(Trust::lost_with_ptx_missing));
    }
    return directives;
}

// Where the compiler has given no line, the assembler's guess is better than the line before.
std::vector<std::string> directives_with_ptx(const PtxModule& written, CubinLines& table, const PtxFunction& function) {
    std::vector<std::string> directives;
    std::vector<LineChain> assemblers;
    LineChain line;
    for (const LineChain& own : compilers_lines_of(written, function)) {
        if (own.links.empty()) {
            if (assemblers.empty()) assemblers = table.lines_of(function);
            const LineChain& guess = assemblers[directives.size()];
            line = {guess.links.empty() ? line.links : guess.links};
        } else {
            line = own;
        }
        directives.push_back(line.directives(own.links.empty() ? Trust::lost : Trust::one_of_several));
    }
    return directives;
}

}  // namespace

std::string restored_optimised_ptx(const Cubin& cubin, std::string_view compilers_ptx) {
    const PtxModule module(embedded_ptx(cubin));
    const std::unique_ptr<PtxModule> written = matching_ptx(module, compilers_ptx);
    CubinLines table(cubin, module);
    Insertions insertions;
    for (const PtxFunction& function : module.functions) {
        // Such a function of the maths library has no lines, but lies behind its kernel, whose last row runs on over
        // it.
        if (function.name.starts_with("__internal_")) continue;
        const std::vector<std::string> directives =
            written ? directives_with_ptx(*written, table, function) : directives_without_ptx(table, function);
        for (std::size_t index = 0; index < directives.size(); ++index) {
            if (directives[index] != (index > 0 ? directives[index - 1] : ""))
                insertions.emplace(module.instructions[function.first + index].insertion_offset,
                                   "\n" + directives[index]);
        }
    }
    // The sections come last, and the assembler has emptied them.
    const std::string text = with_insertions(module.text, insertions);
    const bool has_names = written && written->sections.contains(".debug_str");
    return text.substr(0, text.find(".section")) +
           table.files_and_names(has_names ? written->sections.at(".debug_str") : "");
}

}  // namespace gpudap::backend::probes
