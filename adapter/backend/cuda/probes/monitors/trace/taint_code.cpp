#include "backend/cuda/probes/monitors/trace/taint_code.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "backend/cuda/probes/monitors/accesses/memory_access.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

std::uint64_t ones(int bits) {
    return ~std::uint64_t{0} >> (64 - bits);
}

std::uint64_t bits_of_half(std::size_t half, int bits) {
    return ones(bits / 2) << (half * bits / 2);
}

bool is_integer_type(std::string_view type) {
    return is_one_of(type.substr(0, 1), {"s", "u"}) && integer_in(type.substr(1));
}

/// A store or a conversion may read only the lower bits of a register.
std::uint64_t bits_read_by(const InstructionParts& parts) {
    const std::string_view type = parts_of_opcode(parts.opcode).back();
    const int bits = MemoryAccess{.type = type}.element_bits();
    return ones(is_one_of(parts.name(), {"st", "cvt"}) && !type.starts_with('e') && (bits == 8 || bits == 16) ? bits
                                                                                                              : 64);
}

/// If the instruction can run on taints, these of its operands are data. The others say where the bits go.
std::optional<std::set<std::size_t>> data_operands_of(const InstructionParts& parts) {
    const std::string_view name = parts.name();
    const std::vector<std::string_view> opcode = parts_of_opcode(parts.opcode);
    const bool multiplies_floats = std::ranges::none_of(opcode, is_integer_type) && !contains(parts.opcode, ".sp");
    if (parts.writes_shared_memory()) return {{1}};
    if (name == "ldmatrix" || (name == "ld" && reads_shared_memory(parts))) return {{0}};
    if (is_one_of(name, {"mov", "shl", "shr", "bfe", "shfl", "movmatrix"})) return {{0, 1}};
    if (name == "cvt" && opcode.size() == 3 && is_integer_type(opcode[1]) && is_integer_type(opcode[2]))
        return {{0, 1}};
    if (is_one_of(name, {"prmt", "shf", "bfi", "selp"})) return {{0, 1, 2}};
    if (name == "mma" && multiplies_floats && parts.operands.size() == 4) return {{0, 1, 2, 3}};
    if (!parts.opcode.starts_with("wgmma.mma") || !multiplies_floats) return std::nullopt;
    return parts.operands[1].starts_with('{') ? std::set<std::size_t>{0, 1} : std::set<std::size_t>{0};
}

bool crosses_lanes(const InstructionParts& parts) {
    return is_one_of(parts.name(), {"shfl", "vote", "match", "redux", "mma", "wmma", "movmatrix"});
}

bool orders_shared_memory(const InstructionParts& parts) {
    return is_one_of(parts.name(), {"bar", "barrier"}) || parts.opcode.starts_with("fence.proxy.async");
}

/// A maths function's own array is read again within that function.
bool has_effect(const InstructionParts& parts) {
    return parts.writes_shared_memory() || (parts.writes_outside_block() && !contains(parts.opcode, ".local"));
}

}  // namespace

TaintCode::TaintCode(const TracePlan& plan, PtxWriter& writer)
    : plan_(plan),
      writer_(writer),
      is_out_(writer.new_register(PtxWriter::Width::predicate)),
      has_shared_taint_(writer.new_register(PtxWriter::Width::predicate)) {}

void TaintCode::write_opening() {
    for (const std::string& flag : {is_out_, has_shared_taint_}) writer_.write("mov.pred", {flag, "0"});
    for (const auto& [name, taint] : taints_) clear(name);
}

int TaintCode::bits_of(std::string_view name) const {
    const int bits = plan_.kernel().bits_of_any_register(name);
    return bits >= 16 && bits <= 64 ? bits : 1;
}

std::string TaintCode::register_for(Registers& copies, std::string_view name) {
    const auto [found, is_new] = copies.try_emplace(std::string(name));
    if (is_new)
        found->second =
            writer_.new_register(bits_of(name) == 1 ? PtxWriter::Width::predicate : width_for(bits_of(name)));
    return found->second;
}

std::string TaintCode::has_taint(std::string_view name, std::uint64_t bits) {
    if (!plan_.may_be_tainted(name)) return {};
    const int width = bits_of(name);
    std::string taint = taint_of(name);
    if (width == 1) return taint;
    if ((bits & ones(width)) != ones(width))
        taint = writer_.compute(width_for(width), fmt::format("and.b{}", width), {taint, fmt::format("{:#x}", bits)});
    return writer_.test(fmt::format("setp.ne.b{}", width), {taint, "0"});
}

std::string TaintCode::any_has_taint(const std::vector<std::string_view>& names) {
    std::string any;
    for (const std::string_view name : std::set(names.begin(), names.end())) any = writer_.either(any, has_taint(name));
    return any;
}

void TaintCode::assign(std::string_view name, const std::string& predicate, bool keeps_taint) {
    if (keeps_taint) {
        if (!predicate.empty()) taint_if({std::string(name)}, predicate);
        return;
    }
    const int bits = bits_of(name);
    if (bits == 1) {
        writer_.write("mov.pred", {taint_of(name), predicate.empty() ? "0" : predicate});
    } else if (predicate.empty()) {
        writer_.write(fmt::format("mov.b{}", bits), {taint_of(name), "0"});
    } else {
        writer_.write(fmt::format("selp.b{}", bits), {taint_of(name), "-1", "0", predicate});
    }
}

void TaintCode::raise(const std::string& flag, const std::string& predicate) {
    if (!predicate.empty()) writer_.write("or.pred", {flag, flag, predicate});
}

void TaintCode::taint_if(const SeededValue& value, const std::string& predicate) {
    const int bits = bits_of(value.name);
    const std::string taint = taint_of(value.name);
    if (bits == 1) {
        raise(taint, predicate);
        return;
    }
    const std::string own = fmt::format("{:#x}", value.half ? bits_of_half(*value.half, bits) : ones(bits));
    writer_.write(
        fmt::format("or.b{}", bits),
        {taint, taint, writer_.compute(width_for(bits), fmt::format("selp.b{}", bits), {own, "0", predicate})});
}

std::string TaintCode::plain(std::string_view text) {
    std::string spelled;
    std::size_t copied = 0;
    for (const std::string_view word : words_of(text)) {
        if (!plan_.is_recomputed(word)) continue;
        const auto start = static_cast<std::size_t>(word.data() - text.data());
        spelled.append(text.substr(copied, start - copied)).append(register_for(values_, word));
        copied = start + word.size();
    }
    return spelled.append(text.substr(copied));
}

// A shuffle's second result only says whether its lane exists.
std::string TaintCode::taints_in(std::string_view operand) {
    std::vector<std::string> taints;
    for (const std::string_view element : elements_of(operand.substr(0, operand.find('|')))) {
        if (element == "_") {
            taints.emplace_back(element);
        } else if (!plan_.definitions_of(element).empty() || plan_.kernel().bits_of_register(element) != 0) {
            taints.push_back(taint_of(element));
        } else {
            const bool is_float = is_one_of(element.substr(0, 2), {"0f", "0d"});
            taints.push_back(is_float ? std::string(element.substr(0, 2)).append(element.size() - 2, '0') : "0");
        }
    }
    return operand.starts_with('{') ? fmt::format("{{{}}}", fmt::join(taints, ", ")) : taints[0];
}

std::string TaintCode::guarded(std::string_view opcode, std::size_t instruction) {
    const std::string_view guard = plan_.flow().parts_at(instruction).guard;
    return guard.empty() ? std::string(opcode) : fmt::format("@{} {}", plain(guard), opcode);
}

std::string TaintCode::where_possible(std::string_view guard, std::size_t instruction) {
    const std::string_view name = InstructionParts{guard}.predicate();
    if (name.empty()) return {};
    if (plan_.is_known(name, instruction)) return name == guard ? plain(name) : writer_.negated(plain(name));
    const std::vector<std::size_t>& definitions = plan_.definitions_of(name);
    if (name != guard || definitions.size() != 1) return {};
    const InstructionParts& parts = plan_.flow().parts_at(definitions[0]);
    const auto is_set_once = [this](std::string_view side) { return plan_.definitions_of(side).size() == 1; };
    if (parts.opcode != "and.pred" || !is_set_once(parts.operands[1]) || !is_set_once(parts.operands[2])) return {};
    const std::string left = where_possible(parts.operands[1], definitions[0]);
    return writer_.both(left, where_possible(parts.operands[2], definitions[0]));
}

void TaintCode::recompute(std::size_t instruction) {
    const InstructionParts& parts = plan_.flow().parts_at(instruction);
    std::vector<std::string> operands;
    operands.reserve(parts.operands.size());
    for (const std::string_view operand : parts.operands) operands.push_back(plain(operand));
    writer_.write(guarded(parts.opcode, instruction), {fmt::format("{}", fmt::join(operands, ", "))});
}

void TaintCode::follow_way_out(std::size_t instruction) {
    const InstructionParts& parts = plan_.flow().parts_at(instruction);
    std::string any;
    for (const std::string_view name : plan_.registers_of(instruction).operands) {
        if (name != parts.predicate())
            any = writer_.either(any, has_taint(name, parts.has_address_in(name) ? ones(64) : bits_read_by(parts)));
    }
    if (!any.empty()) raise(is_out_, writer_.both(any, where_possible(parts.guard, instruction)));
    raise(is_out_, has_taint(parts.predicate()));
    if (plan_.may_read_shared_taint(instruction)) raise(is_out_, has_shared_taint_);
    for (const std::string_view name : plan_.registers_of(instruction).results) {
        if (plan_.may_be_tainted(name)) clear(name);
    }
}

bool TaintCode::clear_copied_bytes(std::size_t instruction) {
    const InstructionParts& parts = plan_.flow().parts_at(instruction);
    if (!parts.opcode.starts_with("cp.async.c") || parts.operands.size() < 3) return false;
    const std::vector<std::string_view>& operands = plan_.registers_of(instruction).operands;
    // The bytes depend on their address, which the trace cannot show.
    raise(is_out_, any_has_taint(operands));
    if (!plan_.may_taint_shared_memory() || !plan_.is_plain(parts.operands[0], instruction) ||
        !plan_.is_plain(parts.guard, instruction))
        return true;
    const std::vector<int> zeros(integer_in(parts.operands[2]).value_or(4) / 4);
    writer_.write(
        guarded(zeros.size() == 1 ? "st.shared.b32" : fmt::format("st.shared.v{}.b32", zeros.size()), instruction),
        {plain(parts.operands[0]), zeros.size() == 1 ? "0" : fmt::format("{{{}}}", fmt::join(zeros, ", "))});
    return true;
}

bool TaintCode::run_on_taints(std::size_t instruction) {
    const InstructionParts& parts = plan_.flow().parts_at(instruction);
    const std::optional<std::set<std::size_t>> data = data_operands_of(parts);
    const auto fits = [this](std::string_view word) {
        return has_own_width(word) || plan_.definitions_of(word).empty();
    };
    if (!data || !plan_.is_plain(parts.guard, instruction)) return false;
    for (std::size_t index = 0; index < parts.operands.size(); ++index) {
        const std::string_view operand = parts.operands[index];
        if (!(data->contains(index) ? std::ranges::all_of(words_of(operand), fits)
                                    : plan_.is_plain(operand, instruction)))
            return false;
    }
    std::vector<std::string> operands;
    operands.reserve(parts.operands.size());
    for (const std::string_view operand : parts.operands)
        operands.push_back(data->contains(operands.size()) ? taints_in(operand) : plain(operand));
    if (parts.name() == "wgmma") writer_.write("wgmma.fence.sync.aligned", {});
    writer_.write(guarded(parts.opcode, instruction), {fmt::format("{}", fmt::join(operands, ", "))});
    if (parts.name() == "wgmma")
        writer_.append_code("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;\n");
    if (parts.writes_shared_memory()) raise(has_shared_taint_, any_has_taint(plan_.registers_of(instruction).operands));
    return true;
}

// A mask settles some bits of the result by itself. Otherwise, each bit depends on the same bit of both sides.
bool TaintCode::follow_masking(std::size_t instruction) {
    const InstructionParts& parts = plan_.flow().parts_at(instruction);
    if (!is_one_of(parts.name(), {"and", "or", "xor"})) return false;
    const std::string_view type = parts_of_opcode(parts.opcode).back();
    std::string opcode = fmt::format("or.{}", type);
    std::vector<std::string> sides{taints_in(parts.operands[1]), taints_in(parts.operands[2])};
    for (const std::size_t side : {0, 1}) {
        const std::string_view mask = parts.operands[side + 1];
        const bool settles = type == "pred" ? parts.name() != "xor" && !integer_in(mask) : parts.name() == "and";
        if (!settles || !plan_.is_plain(mask, instruction)) continue;
        sides[side] = parts.name() == "and" ? plain(mask) : writer_.negated(plain(mask));
        opcode = fmt::format("and.{}", type);
    }
    writer_.write(opcode, {taint_of(parts.operands[0]), sides[0], sides[1]});
    return true;
}

bool TaintCode::follow_pair(std::size_t instruction) {
    const InstructionParts& parts = plan_.flow().parts_at(instruction);
    const auto& [results, operands] = plan_.registers_of(instruction);
    const bool takes_pairs = parts.opcode.ends_with("x2");
    const bool joins_pair = parts.name() == "cvt" && parts.operands.size() == 3 && contains(parts.opcode, "x2.");
    if ((!takes_pairs && !joins_pair) || crosses_lanes(parts)) return false;
    std::array<std::string, 2> halves;
    for (const std::size_t half : {0, 1}) {
        // A conversion to a pair takes the upper number first.
        if (!takes_pairs) halves.at(half) = has_taint(parts.operands[2 - half]);
        for (const std::string_view name : takes_pairs ? operands : std::vector<std::string_view>())
            halves.at(half) =
                writer_.either(halves.at(half), has_taint(name, bits_of_half(half, std::max(bits_of(name), 2))));
    }
    for (const std::string_view name : results) clear(name);
    for (const std::size_t half : {0, 1}) {
        if (!halves.at(half).empty())
            taint_if({std::string(half == 0 ? results.front() : results.back()), half}, halves.at(half));
    }
    return true;
}

void TaintCode::follow(std::size_t instruction) {
    const InstructionParts& parts = plan_.flow().parts_at(instruction);
    const std::vector<std::string_view>& results = plan_.registers_of(instruction).results;
    if ((!results.empty() && plan_.is_recomputed(results[0])) || orders_shared_memory(parts)) {
        recompute(instruction);
    } else if (parts.writes_outside_block()) {
        follow_way_out(instruction);
    } else if (!clear_copied_bytes(instruction)) {
        follow_computation(instruction);
    }
}

void TaintCode::follow_computation(std::size_t instruction) {
    const InstructionParts& parts = plan_.flow().parts_at(instruction);
    const auto& [results, operands] = plan_.registers_of(instruction);
    const auto may_be_tainted = [this](std::string_view name) { return plan_.may_be_tainted(name); };
    const auto fits = [this](std::string_view name) { return has_own_width(name); };
    const bool passes_taint = std::ranges::any_of(operands, may_be_tainted) || plan_.may_read_shared_taint(instruction);
    if ((parts.writes_shared_memory() ? plan_.may_taint_shared_memory() : passes_taint) && run_on_taints(instruction))
        return;
    const bool is_simple = passes_taint && parts.guard.empty() && !results.empty() &&
                           std::ranges::all_of(results, fits) && std::ranges::all_of(operands, fits);
    if (is_simple && (follow_masking(instruction) || follow_pair(instruction))) return;

    std::string any;
    for (const std::string_view name : operands) any = writer_.either(any, has_taint(name, bits_read_by(parts)));
    if (!any.empty() && (crosses_lanes(parts) || parts.name() == "wgmma"))
        any = writer_.test("vote.sync.any.pred", {any, "0xffffffff"});
    if (parts.writes_shared_memory()) raise(is_out_, any);
    if (plan_.may_read_shared_taint(instruction)) raise(is_out_, has_shared_taint_);
    for (const std::string_view name : results) {
        if (may_be_tainted(name)) assign(name, any, !parts.guard.empty());
    }
}

// Threads that skip a barrier together still need it for the taints in shared memory.
void TaintCode::follow_as_one(const std::vector<std::size_t>& instructions, const std::vector<std::string_view>& inputs,
                              const std::string& is_tainted) {
    const auto has = [&](bool (*test)(const InstructionParts&)) {
        return std::ranges::any_of(instructions, [&](std::size_t each) { return test(plan_.flow().parts_at(each)); });
    };
    std::string any = writer_.either(is_tainted, any_has_taint(inputs));
    if (!any.empty() && has(crosses_lanes)) any = writer_.in_any_lane(any);
    if (has(has_effect)) raise(is_out_, any);
    if (std::ranges::any_of(instructions, [this](std::size_t each) { return plan_.may_read_shared_taint(each); }))
        raise(is_out_, has_shared_taint_);
    if (has(orders_shared_memory)) writer_.write("barrier.sync", {"0"});
    std::set<std::string_view> results;
    for (const std::size_t each : instructions)
        results.insert(plan_.registers_of(each).results.begin(), plan_.registers_of(each).results.end());
    for (const std::string_view name : results) {
        if (plan_.may_be_tainted(name)) assign(name, any, std::ranges::count(inputs, name) > 0);
    }
}

}  // namespace gpudap::backend::probes
