#include "backend/rocm/amdgcn.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "backend/labelled_text.hpp"
#include "mi/text.hpp"

namespace gpudap::backend {
namespace {

/// The mnemonic comes first, and then the operands and modifiers.
std::vector<std::string_view> words_of(std::string_view instruction) {
    constexpr std::string_view separators = " \t,";
    std::vector<std::string_view> words;
    for (std::size_t at = instruction.find_first_not_of(separators); at != std::string_view::npos;) {
        const std::size_t end = instruction.find_first_of(separators, at);
        words.push_back(instruction.substr(at, end - at));
        at = instruction.find_first_not_of(separators, end);
    }
    return words;
}

/// Gives an expression for "v4", "v[4:5]" or "s[0:1]" in the selected lane, and empty text for any other operand.
std::string value_of_operand(std::string_view operand) {
    if (!operand.starts_with('v') && !operand.starts_with('s')) return {};
    const auto one = [file = operand[0]](int number) {
        return fmt::format("(unsigned long)(unsigned)${}{}{}", file, number, file == 'v' ? "[$_lane]" : "");
    };
    if (const std::optional<int> number = mi::to_number<int>(operand.substr(1))) return one(*number);
    const std::optional<int> low = mi::to_number<int>(text_between(operand, "[", ":"));
    return low ? fmt::format("({} << 32 | {})", one(*low + 1), one(*low)) : "";
}

std::uint64_t bytes_moved_by(std::string_view mnemonic) {
    constexpr std::array<std::pair<std::string_view, std::uint64_t>, 12> sizes{{{"128", 16},
                                                                                {"byte", 1},
                                                                                {"8_", 1},
                                                                                {"short", 2},
                                                                                {"b16_", 2},
                                                                                {"u16_", 2},
                                                                                {"i16_", 2},
                                                                                {"x2", 8},
                                                                                {"64", 8},
                                                                                {"x3", 12},
                                                                                {"96", 12},
                                                                                {"x4", 16}}};
    const std::string name = std::string(mnemonic) + "_";

    for (const auto& [sign, size] : sizes) {
        if (name.find(sign) != std::string::npos) return size;
    }
    return 4;
}

using AmdKind = Operation::Kind;

AmdKind kind_of_amdgcn(std::string_view mnemonic) {
    const Flow::Kind flow = flow_of_amdgcn(mnemonic).kind;
    const auto mentions = [mnemonic](std::initializer_list<std::string_view> parts) {
        return mentions_any(mnemonic, parts);
    };
    if (flow == Flow::Kind::barrier) return AmdKind::block_barrier;
    if (flow == Flow::Kind::jump) return AmdKind::jumps;
    if (flow != Flow::Kind::onwards) return AmdKind::leaves;
    if (mnemonic.starts_with("s_swappc") || mnemonic.starts_with("s_call")) return AmdKind::calls;
    if (mnemonic == "s_trap") return AmdKind::traps;
    if (mnemonic == "s_sleep") return AmdKind::sleeps;
    if (mentions({"memtime", "memrealtime", "s_sendmsg_rtn"})) return AmdKind::reads_clock;
    if (mentions({"_store", "ds_write"})) return AmdKind::stores;
    if (mentions({"_load", "ds_read"})) return AmdKind::loads;
    if (mentions({"permute", "swizzle", "readfirstlane"})) return AmdKind::exchanges;
    if (mentions({"_atomic"}) || mnemonic.starts_with("ds_")) return AmdKind::updates;
    // A loop gathers the lanes that are done in a mask, which a repeat leaves as it is.
    if (mnemonic.starts_with("s_or_b") || mnemonic.starts_with("s_andn2_b") || mnemonic.starts_with("s_and_not1_b"))
        return AmdKind::copies;
    return mnemonic.starts_with("v_") || mnemonic.starts_with("s_") || mentions({"_inv", "_wb"}) ? AmdKind::computes
                                                                                                 : AmdKind::unknown;
}

/// An operand looks like "v4", "s[0:1]", "-v2", "vcc" or "exec_lo".
void add_amd_registers(std::string_view operand, std::vector<std::string>& names) {
    operand.remove_prefix(std::min(operand.find_first_not_of("-|"), operand.size()));
    if (operand.starts_with("vcc") || operand.starts_with("exec"))
        names.push_back("$" + std::string(operand.substr(0, operand.find('_'))));
    if (operand.size() < 2 || std::string_view("vsa").find(operand[0]) == std::string_view::npos) return;
    const std::optional<int> single = mi::to_number<int>(operand.substr(1, operand.find('|') - 1));
    const int first = single.value_or(mi::to_number<int>(text_between(operand, "[", ":")).value_or(0));
    const int last = single.value_or(mi::to_number<int>(text_between(operand, ":", "]")).value_or(-1));
    for (int number = first; number <= std::min(last, first + 63); ++number)
        names.push_back(fmt::format("${}{}", operand[0], number));
}

bool is_scalar_compare(std::string_view mnemonic) {
    return mnemonic.starts_with("s_cmp") || mnemonic.starts_with("s_bitcmp");
}

void add_unnamed_registers(std::string_view mnemonic, Operation& operation) {
    if (mnemonic.starts_with("s_cbranch_"))
        operation.inputs.push_back("$" + std::string(mnemonic.substr(10, mentions_any(mnemonic, {"exec"}) ? 4 : 3)));
    if (mentions_any(mnemonic, {"s_addc", "s_subb", "s_cselect", "s_cmov"})) operation.inputs.emplace_back("$scc");
    if (is_scalar_compare(mnemonic) || mentions_any(mnemonic, {"s_add", "s_sub", "s_and", "s_or", "s_xor"}))
        operation.outputs.emplace_back("$scc");
    if (mentions_any(mnemonic, {"saveexec", "v_cmpx"})) operation.outputs.emplace_back("$exec");
}

}  // namespace

Flow flow_of_amdgcn(std::string_view instruction) {
    const std::vector<std::string_view> words = words_of(instruction);
    const std::string_view mnemonic = words.empty() ? "" : words.front();
    if (mnemonic == "s_barrier" || mnemonic == "s_barrier_wait") return {Flow::Kind::barrier};
    if (mnemonic == "s_endpgm") return {Flow::Kind::exit};
    if (mnemonic.starts_with("s_setpc")) return {Flow::Kind::return_to_caller};
    if (mnemonic != "s_branch" && !mnemonic.starts_with("s_cbranch")) return {};
    // The operand is a signed number of words, counted from the next instruction.
    const std::optional<std::int32_t> words_away =
        words.size() > 1 ? mi::to_number<std::int32_t>(words[1]) : std::nullopt;
    if (!words_away) return {Flow::Kind::jump};
    return {Flow::Kind::jump, static_cast<std::uint64_t>(4 * (1 + static_cast<std::int16_t>(*words_away))),
            mnemonic != "s_branch", true};
}

Operation operation_of_amdgcn(std::string_view instruction) {
    const std::vector<std::string_view> words = words_of(instruction.substr(0, instruction.find_first_of("#/")));
    if (words.empty()) return {};
    const std::string_view mnemonic = words.front();
    Operation operation{.kind = kind_of_amdgcn(mnemonic),
                        .is_volatile = mentions_any(instruction, {" glc", " sc0", " sc1"})};
    if (mentions_any(instruction, {"SHADER_CYCLES"})) operation.kind = AmdKind::reads_clock;
    if (operation.kind == AmdKind::block_barrier) operation.arguments = {"0", "0"};
    if (operation.kind == AmdKind::updates && mentions_any(mnemonic, {"_add", "_sub", "_inc", "_dec", "_xor"}))
        operation.arguments = {"1"};
    // An atomic gives a result only when it is asked to.
    const bool returns =
        operation.kind == AmdKind::loads ||
        (operation.kind == AmdKind::updates && (operation.is_volatile || mentions_any(mnemonic, {"_rtn"})));
    const bool computes = (operation.kind == AmdKind::computes || operation.kind == AmdKind::exchanges ||
                           operation.kind == AmdKind::copies || operation.kind == AmdKind::reads_clock) &&
                          !is_scalar_compare(mnemonic);
    const std::size_t results =
        (returns || computes ? 1 : 0) + (mentions_any(mnemonic, {"_co_", "v_mad_u64", "v_mad_i64"}) ? 1 : 0);
    for (std::size_t index = 1; index < words.size(); ++index)
        add_amd_registers(words[index], index <= results ? operation.outputs : operation.inputs);
    if (mentions_any(mnemonic, {"_fmac", "_mac", "s_addk", "s_mulk", "writelane"}))
        operation.inputs.push_back(operation.outputs.empty() ? "" : operation.outputs.front());
    add_unnamed_registers(mnemonic, operation);
    return operation;
}

std::optional<Access> access_of_amdgcn(std::string_view instruction) {
    const std::vector<std::string_view> words = words_of(instruction);
    const std::string_view mnemonic = words.empty() ? "" : words.front();
    const auto mentions = [mnemonic](std::string_view part) { return mnemonic.find(part) != std::string_view::npos; };
    const bool is_global = mnemonic.starts_with("global_");
    const bool is_load = mentions("_load_");
    // Whether an atomic returns a value, and so where its address stands, depends on a modifier.
    const std::size_t position = is_load ? 2 : 1;
    if ((!is_global && !mnemonic.starts_with("flat_")) || (!is_load && !mentions("_store_")) || words.size() < 3)
        return std::nullopt;

    Access access{.writes = !is_load,
                  .size = bytes_moved_by(mnemonic),
                  .space = is_global ? MemorySpace::global : MemorySpace::generic,
                  .address = value_of_operand(words[position])};
    if (access.address.empty()) return std::nullopt;
    if (is_global && words.size() > 3 && words[3].starts_with("s["))
        access.address += " + " + value_of_operand(words[3]);
    if (const std::optional<int> offset = mi::to_number<int>(text_between(instruction, "offset:", " ")))
        access.address += fmt::format(" + {}", *offset);
    return access;
}

}  // namespace gpudap::backend
