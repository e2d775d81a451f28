#include "backend/cuda/probes/code/code_stretches.hpp"

#include <algorithm>
#include <map>

namespace gpudap::backend::probes {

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

}  // namespace gpudap::backend::probes
