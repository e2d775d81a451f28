#include "backend/cuda/probes/shared_variables.hpp"

#include <algorithm>
#include <vector>

#include "backend/cuda/probes/refusal.hpp"
#include "backend/labelled_text.hpp"
#include "expr/names.hpp"

namespace gpudap::backend::probes {

ProbedPtx with_shared_variables(ProbedPtx probed, const VariableAddresses& addresses) {
    const PtxModule module(probed.text);
    // A function of one module cannot be called from the other, whose bank of constants it would read.
    if (mentions_any(module.text, {".callprototype", ".calltargets"}))
        refuse("it was set after its module had loaded, and that module calls functions through pointers");
    if (mentions_any(module.text, {".texref", ".surfref", ".samplerref"}))
        refuse("it was set after its module had loaded, and that module has texture references");

    std::vector<expr::Replacement> edits;
    const auto replace = [&](std::size_t offset, std::size_t size, std::string text) {
        edits.push_back({{offset, offset + size}, std::move(text)});
    };
    const auto address_of = [&addresses](std::string_view word) {
        const auto found = addresses.find(word);
        if (found != addresses.end() && found->second == 0)
            refuse("the driver does not give the address of '{}'", word);
        return found != addresses.end() ? fmt::format("{:#x}", found->second) : "";
    };
    std::vector<std::size_t> lengthened;
    for (std::size_t index = 0; index < module.instructions.size(); ++index) {
        const std::string_view text = module.instructions[index].text;
        for (const std::string_view word : words_of(text)) {
            std::string address = address_of(word);
            if (address.empty()) continue;
            const std::size_t start = module.offset_of(text);
            const std::string_view before = text.substr(0, module.offset_of(word) - start);
            // A load or a store takes no bare address.
            if (std::ranges::count(before, '[') > std::ranges::count(before, ']')) {
                const std::string held_in = fmt::format("%gpu_dap_variable_{}", edits.size());
                replace(start, 0, fmt::format(".reg .b64 {0};\nmov.u64 {0}, {1};\n", held_in, address));
                lengthened.push_back(index);
                address = held_in;
            }
            replace(module.offset_of(word), word.size(), std::move(address));
        }
    }
    for (const auto& [name, directives] : module.sections) {
        for (const std::string_view word : words_of(directives)) {
            if (address_of(word).empty()) continue;
            // The assembler keeps only the low half of a number after `.b64`.
            const std::uint64_t address = addresses.find(word)->second;
            const std::size_t start = module.text.rfind(".b64", module.offset_of(word));
            replace(start, module.offset_of(word) + word.size() - start,
                    fmt::format(".b32 {}\n.b32 {}", address & UINT32_MAX, address >> 32));
        }
    }
    std::ranges::sort(edits, {},
                      [](const expr::Replacement& each) { return std::pair(each.span.begin, each.span.end); });
    probed.text = expr::substitute(module.text, edits);
    for (Probe& probe : probed.probes) {
        for (std::uint64_t* const place : {&probe.breakpoint_address, &probe.start, &probe.gate, &probe.end})
            *place += static_cast<std::uint64_t>(std::ranges::lower_bound(lengthened, *place) - lengthened.begin());
    }
    return probed;
}

}  // namespace gpudap::backend::probes
