#include "backend/cuda/probes/code/code_addresses.hpp"

#include <algorithm>
#include <map>

namespace gpudap::backend::probes {

std::vector<std::optional<std::uint64_t>> code_addresses(const PtxModule& module, const Cubin& cubin) {
    // The assembler adds functions of its own, such as for a division, whose lines count in some other text.
    std::map<std::pair<std::string_view, int>, std::uint64_t> starts;
    for (const Cubin::LineRow& row : cubin.ptx_lines().rows) starts.try_emplace({row.function, row.line}, row.address);

    std::vector<std::optional<std::uint64_t>> addresses(module.instructions.size());
    int line = 1;
    std::size_t counted = 0;
    for (const PtxFunction& function : module.functions) {
        for (std::size_t index = function.first; index < function.end; ++index) {
            const std::size_t offset = module.offset_of(module.instructions[index].text);
            line += static_cast<int>(std::count(&module.text[counted], &module.text[offset], '\n'));
            counted = offset;
            // Of several instructions on one line, only the first gets its address.
            if (auto start = starts.extract({function.name, line})) addresses[index] = start.mapped();
        }
    }
    return addresses;
}

}  // namespace gpudap::backend::probes
