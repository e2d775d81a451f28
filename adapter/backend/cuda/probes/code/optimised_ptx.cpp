#include "backend/cuda/probes/code/optimised_ptx.hpp"

#include <utility>

#include "backend/cuda/probes/code/insertions.hpp"
#include "backend/cuda/probes/code/lines/compilers_lines.hpp"
#include "backend/cuda/probes/code/lines/cubin_lines.hpp"
#include "backend/cuda/probes/code/restored_ptx.hpp"

namespace gpudap::backend::probes {

std::string restored_optimised_ptx(const Cubin& cubin, std::string_view compilers_ptx) {
    const PtxModule module(embedded_ptx(cubin));
    const std::unique_ptr<PtxModule> written = matching_ptx(module, compilers_ptx);
    CubinLines table(cubin, module);
    Insertions insertions;
    for (const PtxFunction& function : module.functions) {
        // Such a function of the maths library has no lines, but lies behind its kernel, whose last row runs on over
        // it.
        if (function.name.starts_with("__internal_")) continue;
        const std::vector<LineChain> assemblers = table.lines_of(function);
        const std::vector<LineChain> lines = written ? compilers_lines_of(*written, function) : assemblers;
        LineChain line;
        std::string shown;
        for (std::size_t index = 0; index < lines.size(); ++index) {
            // With no line of its own, an instruction has the assembler's guess, or else the line before it.
            const LineChain& guess = assemblers[index].links.empty() ? line : assemblers[index];
            line = lines[index].links.empty() ? LineChain{guess.links} : lines[index];
            if (const std::string own = line.directives(); std::exchange(shown, own) != own)
                insertions.emplace(module.instructions[function.first + index].insertion_offset, "\n" + own);
        }
    }
    // The sections come last, and the assembler has emptied them.
    const std::string text = with_insertions(module.text, insertions);
    const bool has_names = written && written->sections.contains(".debug_str");
    return text.substr(0, text.find(".section")) +
           table.files_and_names(has_names ? written->sections.at(".debug_str") : "");
}

}  // namespace gpudap::backend::probes
