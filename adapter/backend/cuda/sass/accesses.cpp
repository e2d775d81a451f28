#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "backend/cuda/sass/formulas.hpp"
#include "backend/cuda/sass/sass.hpp"

namespace gpudap::backend {
namespace {

std::string pair_from(const sass::Register& lower) {
    return fmt::format("((unsigned long)(unsigned){} << 32 | (unsigned){})", lower.name(1), lower.name());
}

/// A term looks like "R4.64", "R0.X4", "R2.U32", "UR4" or "0x10". The result is empty for one that is not understood.
/// `.E` makes the address 64 bits wide, and before sm_80 nothing else says that a register stands for a pair.
std::string term_of_address(std::string_view term, bool is_wide) {
    if (term.starts_with("0x") || term.starts_with("-0x")) return std::string(term);
    const std::optional<sass::Register> named = sass::register_in(term);
    if (!named || !named->number) return named ? "0" : "";
    const std::string_view modifier = term.substr(std::min(term.find('.'), term.size()));
    if (modifier == ".64" || (modifier.empty() && is_wide)) return pair_from(*named);
    if (!modifier.empty() && modifier != ".U32" && !modifier.starts_with(".X")) return {};
    return fmt::format("(unsigned long)(unsigned){} * {}", named->name(),
                       modifier.starts_with(".X") ? modifier.substr(2) : "1");
}

}  // namespace

std::optional<Access> access_of_sass(std::string_view instruction) {
    constexpr std::array<std::pair<std::string_view, MemorySpace>, 17> spaces{{
        {"LD", MemorySpace::generic},
        {"ST", MemorySpace::generic},
        {"ATOM", MemorySpace::generic},
        {"LDG", MemorySpace::global},
        {"STG", MemorySpace::global},
        {"ATOMG", MemorySpace::global},
        {"RED", MemorySpace::generic},
        {"REDG", MemorySpace::global},
        {"LDGSTS", MemorySpace::global},
        {"LDS", MemorySpace::shared},
        {"STS", MemorySpace::shared},
        {"ATOMS", MemorySpace::shared},
        {"LDSM", MemorySpace::shared},
        {"STSM", MemorySpace::shared},
        {"SYNCS", MemorySpace::shared},
        {"LDL", MemorySpace::local},
        {"STL", MemorySpace::local},
    }};
    const sass::Parts parts = sass::split(instruction);
    const auto* const known = std::ranges::find(spaces, parts.opcode, [](const auto& entry) { return entry.first; });
    if (known == spaces.end()) return std::nullopt;
    Access access{.writes = !parts.opcode.starts_with("LD") && !parts.has("PHASECHK"),
                  .size = parts.opcode == "SYNCS" ? 8 : sass::size_of_data(parts),
                  .space = known->second};
    // Of the two addresses in a copy to shared memory, the global one comes last.
    for (const std::string_view operand : parts.operands) {
        if (operand.ends_with(']')) access.address.clear();
        for (const std::string_view term : sass::terms_in_brackets(operand)) {
            const std::string value = term_of_address(term, parts.has("E"));
            if (value.empty()) return std::nullopt;
            access.address += (access.address.empty() ? "" : " + ") + value;
        }
    }
    if (access.address.empty()) return std::nullopt;
    return access;
}

// The counts are negated, and count up to zero.
PhaseState read_mbarrier(std::uint64_t word) {
    const auto negated = [word](int shift, int bits) { return -(word >> shift) & ((std::uint64_t{1} << bits) - 1); };
    constexpr int byte_bits = 21;
    const auto bytes = static_cast<std::int64_t>(negated(21, byte_bits));
    return {.expected_arrivals = negated(1, 20),
            .missing_arrivals = negated(43, 20),
            .missing_bytes = bytes >> (byte_bits - 1) != 0 ? bytes - (std::int64_t{1} << byte_bits) : bytes,
            .parity = static_cast<unsigned>(word >> 63)};
}

}  // namespace gpudap::backend
