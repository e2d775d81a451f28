#include "backend/cuda/probes/debug_info/ptx_sections.hpp"

#include <algorithm>
#include <string>
#include <string_view>
#include <unordered_map>

#include "backend/cuda/probes/code/bytes.hpp"
#include "mi/text.hpp"

namespace gpudap::backend::probes {
namespace {

/// Each symbol gets a range of addresses of its own, far above those of the instructions.
constexpr int symbol_shift = 36;

using NamedAddresses = std::unordered_map<std::string_view, std::uint64_t>;

/// A value is a number or a name, or a sum or a difference of two. A section's own name stands for 0.
std::uint64_t value_of(std::string_view text, const NamedAddresses& addresses) {
    text = mi::trim(text);
    if (const std::optional<std::uint64_t> number = integer_in(text)) return *number;
    const std::size_t sign = text.find_last_of("+-");
    if (sign != std::string_view::npos) {
        const std::uint64_t left = value_of(text.substr(0, sign), addresses);
        const std::uint64_t right = value_of(text.substr(sign + 1), addresses);
        return text[sign] == '+' ? left + right : left - right;
    }
    const auto found = addresses.find(text);
    return found == addresses.end() ? 0 : found->second;
}

/// This also notes the offsets of the labels in the section.
std::string assemble_data(std::string_view text, NamedAddresses& addresses) {
    std::string bytes;
    while (!text.empty()) {
        std::string_view line = mi::trim(text.substr(0, text.find('\n')));
        text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
        if (line.ends_with(':')) addresses[line.substr(0, line.size() - 1)] = bytes.size();
        if (line.empty() || line.ends_with(':')) continue;
        const std::string_view directive = line.substr(0, line.find_first_of(" \t"));
        const std::size_t bits =
            directive.starts_with(".b") ? mi::to_number<std::size_t>(directive.substr(2)).value_or(0) : 0;
        if (bits == 0 || bits > 64) refuse("its debug information has the unknown directive '{}'", directive);
        for (line.remove_prefix(directive.size()); !line.empty();) {
            bytes += bytes_of(value_of(line.substr(0, line.find(',')), addresses)).substr(0, bits / 8);
            line.remove_prefix(std::min(line.find(','), line.size() - 1) + 1);
        }
    }
    return bytes;
}

}  // namespace

PtxSections::PtxSections(const PtxModule& module) {
    if (!module.is_debug || !module.sections.contains(".debug_info")) refuse_optimised_code();
    NamedAddresses addresses;
    for (const PtxLabel& label : module.labels) addresses[label.name] = address_of_instruction(label.instruction);
    for (const auto& [name, symbol] : module.symbols) {
        symbols_.push_back(&symbol);
        addresses[name] = std::uint64_t{symbols_.size()} << symbol_shift;
    }
    // The other sections name labels among the strings.
    if (module.sections.contains(".debug_str")) assemble_data(module.sections.at(".debug_str"), addresses);
    for (const auto& [name, text] : module.sections) bytes_[std::string(name)] = assemble_data(text, addresses);
}

std::optional<SymbolOffset> PtxSections::symbol_at(std::uint64_t address) const {
    const std::uint64_t number = address >> symbol_shift;
    if (number == 0 || number > symbols_.size()) return std::nullopt;
    return SymbolOffset{symbols_[number - 1], address - (number << symbol_shift)};
}

}  // namespace gpudap::backend::probes
