#include "backend/cuda/probes/patches/entry_holds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <set>
#include <utility>

#include "backend/cuda/probes/code/insertions.hpp"
#include "backend/cuda/probes/code/ptx_module.hpp"
#include "backend/cuda/probes/patches/machine_code.hpp"
#include "backend/hold_words.hpp"

namespace gpudap::backend::probes {
namespace {

/// The words are the last five of a launch's %envreg, which CUDA does not use.
std::uint64_t offset_of_words(int architecture) {
    if (architecture < 90) return 0xf4;
    return architecture < 100 ? 0xac : 0xfc;
}

// These are scheduled as -G code is: each waits for all that came before it.
constexpr std::uint64_t in_turn = 0x003fde0000000000;
constexpr std::uint64_t with_late_result = 0x00321e0000000000;

/// `PMTRIG` only counts an event for profilers, so it marks the place at which warps wait.
constexpr MachineInstruction wait_mark{0x0000200000007801, in_turn | MachineInstruction::no_second_predicate};
constexpr MachineInstruction p0_if_r0_is_not_key{0x780c | (std::uint64_t{HoldWords::key_that_holds} << 32),
                                                 in_turn | 0x3f05070};
constexpr MachineInstruction r0_shifted_plus_r1{0x0001000000007824, in_turn | 0x78e0001};
constexpr MachineInstruction p1_if_r0_below_r1{0x000000010000720c, in_turn | 0x3f21070};
constexpr MachineInstruction p1_if_r0_equals_r1_and_p1{0x000000010000720c, in_turn | 0x0f22070};
constexpr MachineInstruction p0_if_r0_below_r1_or_p1{0x000000010000720c, in_turn | 0x0f01470};

MachineInstruction load_constant(std::uint64_t target, std::uint64_t offset) {
    return {0xff007b82 | (target << 16) | (offset << 38), with_late_result | 0x800};
}

MachineInstruction read_block_index(std::uint64_t target, std::uint64_t axis) {
    return {0x7919 | (target << 16), with_late_result | ((0x25 + axis) << 8)};
}

/// Every kernel begins by loading its stack pointer, which it can do anywhere. The text is empty for anything else.
std::string text_of_first(const MachineInstruction& first) {
    if ((first.low & 0xfff000) != 0x017000) return {};
    const std::string constant = fmt::format("c[0x0][{:#x}]", (first.low >> 38) & 0xfffc);
    if (first.opcode() == 0xb82) return "LDC R1, " + constant;
    if (first.opcode() == 0xa02) return "MOV R1, " + constant;
    return first.opcode() == 0x624 ? "IMAD.MOV.U32 R1, RZ, RZ, " + constant : "";
}

constexpr std::size_t index_of_wait = 13;
constexpr std::size_t index_of_first = 15;
constexpr std::size_t instructions_in_detour = 17;

// At a kernel's entry, R0, R1, P0 and P1 hold nothing yet.
void add_detour(MachineCode& code, int architecture) {
    const std::size_t start = start_of_padding(code);
    const std::uint64_t words = offset_of_words(architecture);
    const auto leave_if_p0 = [&](std::size_t index) {
        MachineInstruction leave = branch(index, index_of_first, in_turn, architecture);
        leave.low &= ~MachineInstruction::guard;
        return leave;
    };
    const MachineCode detour{load_constant(0, words + offsetof(HoldWords, key)),
                             p0_if_r0_is_not_key,
                             leave_if_p0(2),
                             read_block_index(0, 0),
                             load_constant(1, words + offsetof(HoldWords, first_x)),
                             p1_if_r0_below_r1,
                             read_block_index(0, 2),
                             read_block_index(1, 1),
                             r0_shifted_plus_r1,
                             load_constant(1, words + offsetof(HoldWords, first_z_and_y)),
                             p1_if_r0_equals_r1_and_p1,
                             p0_if_r0_below_r1_or_p1,
                             leave_if_p0(12),
                             wait_mark,
                             branch(index_of_wait + 1, 0, in_turn, architecture),
                             code.front(),
                             branch(start + index_of_first + 1, 1, in_turn, architecture)};
    make_room(code, start + detour.size());
    std::ranges::copy(detour, code.begin() + static_cast<std::ptrdiff_t>(start));
    code.front() = branch(0, start, in_turn, architecture);
}

/// The compiler would read a constant only once, so the loop reads the first block through its address.
constexpr std::string_view hold_in_ptx =
    "{{ .reg .pred %gpu_dap_goes; .reg .b32 %gpu_dap_word<5>; .reg .b64 %gpu_dap_own, %gpu_dap_at, %gpu_dap_first; "
    "mov.u32 %gpu_dap_word0, %envreg27; setp.ne.u32 %gpu_dap_goes, %gpu_dap_word0, {key}; "
    "@%gpu_dap_goes bra.uni $gpu_dap_go; "
    "mov.u32 %gpu_dap_word0, %ctaid.x; mov.u32 %gpu_dap_word1, %ctaid.y; mov.u32 %gpu_dap_word2, %ctaid.z; "
    "mad.lo.u32 %gpu_dap_word1, %gpu_dap_word2, 65536, %gpu_dap_word1; "
    "mov.b64 %gpu_dap_own, {{%gpu_dap_word0, %gpu_dap_word1}}; "
    "mov.u32 %gpu_dap_word3, %envreg28; mov.u32 %gpu_dap_word4, %envreg29; "
    "mov.b64 %gpu_dap_at, {{%gpu_dap_word3, %gpu_dap_word4}}; "
    "$gpu_dap_wait: ld.volatile.global.u64 %gpu_dap_first, [%gpu_dap_at+{first}]; "
    "setp.lt.u64 %gpu_dap_goes, %gpu_dap_own, %gpu_dap_first; @%gpu_dap_goes bra.uni $gpu_dap_go; "
    "pmevent 13; bra.uni $gpu_dap_wait; $gpu_dap_go: }} ";

}  // namespace

std::string cubin_with_entry_holds(std::string cubin) {
    const Cubin original(std::move(cubin));
    std::set<std::string_view> kernels;
    for (const Cubin::Symbol& symbol : original.symbols()) {
        if (symbol.is_kernel) kernels.insert(symbol.name);
    }
    return with_changed_code(original, [&](std::string_view function, MachineCode& code) {
        if (kernels.contains(function) && !text_of_first(code.front()).empty())
            add_detour(code, original.architecture());
    });
}

std::string ptx_with_entry_holds(std::string ptx) {
    const PtxModule module(std::move(ptx));
    const std::string hold = fmt::format(hold_in_ptx, fmt::arg("key", HoldWords::key_that_holds),
                                         fmt::arg("first", offsetof(HoldWords, first_x)));
    Insertions holds;
    for (const PtxFunction& function : module.functions) {
        if (function.is_kernel && function.first < function.end)
            holds.emplace(module.instructions[function.first].insertion_offset, hold);
    }
    return with_insertions(module.text, holds);
}

std::optional<EntryHold> find_entry_hold(std::string_view text, int architecture) {
    constexpr std::size_t size = sizeof(MachineInstruction);
    const MachineCode code = instructions_in(text);
    const auto has_key = [](const MachineInstruction& each) { return each.low >> 32 == HoldWords::key_that_holds; };
    const auto is_mark = [](const MachineInstruction& each) {
        return (each.low | MachineInstruction::guard) == (wait_mark.low | MachineInstruction::guard);
    };
    const auto mark = std::find_if(std::ranges::find_if(code, has_key), code.end(), is_mark);
    if (mark == code.end()) return std::nullopt;
    const auto wait = static_cast<std::size_t>(mark - code.begin());
    EntryHold hold{wait * size, offset_of_words(architecture)};
    const std::size_t start = wait - index_of_wait;
    if (code.front().low != branch(0, start, 0, architecture).low) return hold;
    hold.detour = start * size;
    hold.detour_size = instructions_in_detour * size;
    hold.first_instruction = text_of_first(code.at(start + index_of_first));
    return hold;
}

}  // namespace gpudap::backend::probes
