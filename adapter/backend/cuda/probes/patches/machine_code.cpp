#include "backend/cuda/probes/patches/machine_code.hpp"

#include <cstring>
#include <map>
#include <set>

#include "backend/cuda/probes/patches/longer_sections.hpp"

namespace gpudap::backend::probes {

// These are ST, STG and the forms of RED, none of which a warp waits for.
bool MachineInstruction::is_store() const {
    static const std::set<unsigned> stores{0x185, 0x186, 0x18e, 0x1a6};
    return stores.contains(opcode() & 0x1ff);
}

MachineCode instructions_in(std::string_view text) {
    MachineCode code(text.size() / sizeof(MachineInstruction));
    if (!code.empty()) std::memcpy(code.data(), text.data(), code.size() * sizeof(MachineInstruction));
    return code;
}

MachineInstruction branch(std::size_t from, std::size_t to, std::uint64_t scheduling, int architecture) {
    const std::int64_t distance = static_cast<std::int64_t>(to) - static_cast<std::int64_t>(from) - 1;
    const auto words = static_cast<std::uint64_t>(distance * 4);
    return {0x947 | MachineInstruction::always |
                (architecture >= 90 ? ((words & 0xff) << 16) | (words >> 8 << 34) : words << 34),
            (scheduling & ~MachineInstruction::high_operands) | MachineInstruction::no_second_predicate |
                (distance < 0 ? 0x3ffff : 0)};
}

std::size_t start_of_padding(const MachineCode& code) {
    std::size_t start = code.size();
    while (start > 0 && code[start - 1].is_padding()) --start;
    return start;
}

void make_room(MachineCode& code, std::size_t size) {
    constexpr MachineInstruction padding{0x7918, 0x000fc00000000000};
    while (code.size() < size) code.resize(code.size() + (section_tail_unit / sizeof padding), padding);
}

std::string with_changed_code(const Cubin& cubin, const std::function<void(std::string_view, MachineCode&)>& change) {
    constexpr std::string_view prefix = ".text.";
    std::string bytes = cubin.bytes();
    if (cubin.architecture() < 75 || cubin.architecture() > 121) return bytes;
    std::map<std::size_t, std::string> tails;
    for (const std::string_view name : cubin.section_names()) {
        const std::string_view text = cubin.section(name);
        if (!name.starts_with(prefix) || text.empty() || text.size() % sizeof(MachineInstruction) != 0) continue;
        MachineCode code = instructions_in(text);
        change(name.substr(prefix.size()), code);
        const std::string_view changed(reinterpret_cast<const char*>(code.data()), code.size() * sizeof code[0]);
        const auto offset = static_cast<std::size_t>(text.data() - cubin.bytes().data());
        changed.copy(&bytes[offset], text.size());
        if (changed.size() > text.size()) tails[offset + text.size()] = changed.substr(text.size());
    }
    return tails.empty() ? bytes : with_longer_sections(bytes, tails);
}

}  // namespace gpudap::backend::probes
