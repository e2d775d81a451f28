#include "backend/cuda/probes/monitors/accesses/memory_access.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/words.hpp"
#include "mi/text.hpp"

namespace gpudap::backend::probes {
namespace {

using AccessKind = MemoryAccess::Kind;

std::string_view base_of(std::string_view address) {
    return mi::trim(address.substr(1, address.find_first_of("+]") - 1));
}

std::vector<MemoryAccess> accesses_of_copy(const InstructionParts& copy) {
    const auto size = static_cast<int>(integer_in(copy.operands[2]).value_or(0));
    return {{.kind = AccessKind::write, .space = "shared", .address = copy.operands[0], .size = size},
            {.kind = AccessKind::read, .space = "global", .address = copy.operands[1], .size = size}};
}

}  // namespace

int MemoryAccess::element_bits() const {
    const bool is_pair = type.ends_with("x2");
    const std::string_view scalar = type.substr(0, type.size() - (is_pair ? 2 : 0));
    const std::size_t digits = std::min(scalar.find_first_of("0123456789"), scalar.size());
    return mi::to_number<int>(scalar.substr(digits)).value_or(0) * (is_pair ? 2 : 1);
}

std::string_view space_named(std::string_view part) {
    if (part == "shared::cta") return "shared";
    return is_one_of(part, {"global", "shared", "shared::cluster"}) ? part : "";
}

std::vector<MemoryAccess> memory_accesses_of(const InstructionParts& instruction) {
    const std::vector<std::string_view>& operands = instruction.operands;
    const std::vector<std::string_view> opcode = parts_of_opcode(instruction.opcode);
    if (instruction.opcode.starts_with("cp.async.c") && operands.size() >= 3) return accesses_of_copy(instruction);
    if (operands.size() < 2 || !is_one_of(opcode.front(), {"ld", "ldu", "st", "atom", "red"})) return {};

    MemoryAccess access{.kind = opcode.front() == "st" ? AccessKind::write : AccessKind::read};
    for (const std::string_view part : opcode) {
        if (part.starts_with("param") || is_one_of(part, {"local", "const", "bulk"})) return {};
        if (!space_named(part).empty()) access.space = space_named(part);
        if (is_one_of(part, {"add", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec"}))
            access.operation = part;
        if (part.find_first_of("bsuf") == 0 && MemoryAccess{.type = part}.element_bits() >= 8) access.type = part;
    }
    const std::size_t place = operands[0].starts_with('[') ? 0 : 1;
    access.address = operands[place];
    if (!access.operation.empty()) access.kind = AccessKind::atomic;
    const std::size_t data = access.kind == AccessKind::read ? 0 : place + 1;
    if (access.type.empty() || data >= operands.size() || base_of(access.address) == "%SP") return {};
    access.data = elements_of(operands[data]);
    access.size = access.element_bits() / 8 * static_cast<int>(access.data.size());
    if (access.kind == AccessKind::atomic && place == 1) access.results = elements_of(operands[0]);
    if (access.operation == "cas") access.swapped_in = operands.back();
    return {access};
}

std::string generic_address_of(const MemoryAccess& access, const PtxModule& module, PtxWriter& writer) {
    constexpr PtxWriter::Width wide = PtxWriter::Width::bits64;
    const std::string_view base = base_of(access.address);
    const PtxSymbol* const symbol = module.find_symbol(base);
    const std::string_view space = symbol != nullptr ? symbol->space : access.space;
    // An address in shared memory may be in a register of either size.
    const bool is_offset = space.starts_with("shared") && symbol == nullptr && !integer_in(base);
    std::string address = writer.compute(wide, is_offset ? "cvt.u64.u32" : "mov.u64", {base});
    if (const std::size_t plus = access.address.find('+'); plus != std::string_view::npos) {
        const std::string_view offset = mi::trim(access.address.substr(plus + 1, access.address.size() - plus - 2));
        address = writer.compute(wide, "add.s64", {address, offset});
        if (is_offset) address = writer.compute(wide, "and.b64", {address, "0xffffffff"});
    }
    if (space.empty() || space == "global") return address;
    return writer.compute(wide, fmt::format("cvta.{}.u64", space), {address});
}

std::string is_outside_stack(PtxWriter& writer, const std::string& address) {
    return writer.negated(writer.test("isspacep.local", {address}));
}

PtxWriter::Width width_for(int bits) {
    if (bits <= 16) return PtxWriter::Width::bits16;
    return bits == 32 ? PtxWriter::Width::bits32 : PtxWriter::Width::bits64;
}

}  // namespace gpudap::backend::probes
