#include "backend/cuda/probes/monitors/function_editor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/cuda/helper/monitor_records.hpp"
#include "backend/cuda/probes/code/ptx_version.hpp"
#include "backend/cuda/probes/monitors/accesses/memory_access.hpp"
#include "backend/cuda/probes/monitors/alarm_functions.hpp"
#include "backend/cuda/probes/refusal.hpp"

namespace gpudap::backend::probes {
namespace {

/// A rare block has 1. A greater number than this spares few more registers, and makes the assembler slower.
constexpr int usual_frequency = 64;

}  // namespace

FunctionEditor::FunctionEditor(const PtxModule& module, const PtxFunction& function, MonitorList& list,
                               Insertions& insertions)
    : module_(module),
      function_(function),
      flow_(module, function),
      lines_(module, function, flow_),
      list_(list),
      insertions_(insertions),
      takes_frequencies_(!module.is_debug && module.version >= version_with_frequencies) {}

// The parts of a call stand together in braces, and nothing may come between them.
void FunctionEditor::pass_instruction() {
    const PtxInstruction& instruction = module_.instructions[instruction_];
    const std::string code = writer_.take_code();
    const bool is_part_of_call = instruction.text.starts_with("st.param") || instruction.text.starts_with("call");
    if (!code.empty())
        insertions_.emplace(is_part_of_call ? instruction.insertion_offset : module_.offset_of(instruction.text), code);
}

void FunctionEditor::end_instruction() {
    const PtxInstruction& instruction = module_.instructions[instruction_];
    std::string code = writer_.take_code();
    if (!put_off_.empty() && !flow_.is_inside_fusion(instruction_))
        code += std::exchange(put_off_, {}) + directives_of(instruction.location);
    if (!code.empty())
        insertions_.emplace(module_.offset_of(instruction.text) + instruction.text.size() + 1, "\n" + code);
}

void FunctionEditor::raise_early() {
    if (!put_off_.empty() && can_raise_early())
        writer_.append_code(std::exchange(put_off_, {}) + directives_of(module_.instructions[instruction_].location));
}

void FunctionEditor::end_function(const std::string& declarations) {
    const std::size_t start = module_.offset_of(function_.body) + 1;
    insertions_.emplace_hint(insertions_.lower_bound(start), start, "\n" + writer_.declarations() + declarations);
}

std::string_view FunctionEditor::callee_from(std::size_t instruction) const {
    for (; instruction < function_.end; ++instruction) {
        const InstructionParts& parts = flow_.parts_at(instruction);
        if (parts.opcode.starts_with("call")) return parts.callee();
        if (!parts.opcode.starts_with("st.param")) break;
    }
    return {};
}

bool FunctionEditor::opens_call() const {
    const PtxInstruction& instruction = module_.instructions[instruction_];
    return instruction.insertion_offset != module_.offset_of(instruction.text) && !callee_from(instruction_).empty();
}

std::string FunctionEditor::add_at(std::size_t instruction, Monitor monitor) {
    if (list_.monitors.size() >> helper::monitor_index_bits != 0) refuse("it has too many instructions");
    monitor.line = lines_.users_line(instruction);
    monitor.library_line = lines_.library_line(instruction);
    monitor.doubt = lines_.doubt_of(instruction);
    list_.monitors.push_back(std::move(monitor));
    return std::to_string(list_.first + list_.monitors.size() - 1);
}

// A copy costs nothing in optimised code. In any other, the alarm follows its instruction at once.
std::string FunctionEditor::hold(std::string_view value, int bits) {
    const bool is_result =
        std::ranges::count(words_of(parts().operands.at(0)), value) > 0 && !parts().operands[0].starts_with('[');
    if (FloatValue{std::string(value)}.is_literal() || (module_.is_debug && !is_result)) return std::string(value);
    const int declared = function_.bits_of_register(value);
    bits = std::max(declared != 0 ? declared : bits, 16);
    return writer_.compute(width_for(bits), fmt::format("mov.b{}", bits), {value});
}

std::string FunctionEditor::guard() {
    if (parts().guard.empty()) return {};
    return writer_.test(parts().guard.starts_with('!') ? "not.pred" : "mov.pred", {parts().predicate()});
}

std::string FunctionEditor::directives_of(std::optional<std::size_t> location) const {
    return module_.is_debug ? "" : module_.directives_of(location);
}

void FunctionEditor::write_frequency(int times) {
    if (takes_frequencies_) writer_.append_code(fmt::format(".pragma \"frequency {}\";\n", times));
}

// A warp that the debugger lets run past the trap goes round again.
void FunctionEditor::wait_for_answer(const std::string& record, std::size_t instruction) {
    const std::string again = writer_.new_label();
    const std::string answered = writer_.new_label();
    const std::string waits = writer_.new_register(PtxWriter::Width::bits32);
    // The assembler may start no new row of lines where only the callers change. So the outermost line comes first,
    // or the trap could keep the callers of another call of the same inlined function.
    const std::optional<std::size_t> location = lines_.location_of(instruction);
    std::optional<std::size_t> outermost = location;
    while (outermost && module_.locations[*outermost].call) outermost = module_.locations[*outermost].call;
    writer_.append_code(directives_of(outermost));
    writer_.place_label(again);
    writer_.write("call.uni", {"(" + waits + ")", must_wait_function, "(" + record + ")"});
    writer_.write("@" + writer_.test("setp.eq.u32", {waits, "0"}) + " bra", {answered});
    writer_.write("st.volatile.global.u32",
                  {"[" + record + "]", std::to_string(static_cast<int>(helper::AlarmRecord::State::raised))});
    writer_.append_code(directives_of(location));
    writer_.write("brkpt", {});
    writer_.write("bra", {again});
    writer_.place_label(answered);
}

void FunctionEditor::put_off_for_suspects(const std::string& is_suspect, std::size_t instruction,
                                          const std::function<void()>& write) {
    const std::string earlier = writer_.take_code();
    const std::string end = writer_.new_label();
    writer_.write("@!" + writer_.in_any_lane(is_suspect) + " bra.uni", {end});
    write_frequency(1);
    write();
    writer_.place_label(end);
    write_frequency(usual_frequency);
    put_off_ += directives_of(lines_.location_of(instruction)) + writer_.take_code();
    writer_.append_code(earlier);
}

void FunctionEditor::raise_if(const std::string& is_suspect, const std::function<std::string()>& judge) {
    put_off_for_suspects(is_suspect, instruction_, [&] { wait_for_answer(judge(), instruction_); });
}

void FunctionEditor::raise_for_each(const std::string& is_suspect, int rounds,
                                    const std::function<std::string(const std::string&)>& judge,
                                    std::optional<std::size_t> earlier) {
    const std::size_t instruction = earlier.value_or(instruction_);
    put_off_for_suspects(is_suspect, instruction, [&] {
        if (rounds == 1) {
            wait_for_answer(judge("0"), instruction);
            return;
        }
        const std::string round = writer_.compute(PtxWriter::Width::bits32, "mov.u32", {"0"});
        const std::string next = writer_.new_label();
        writer_.place_label(next);
        wait_for_answer(judge(round), instruction);
        writer_.write("add.u32", {round, round, "1"});
        writer_.write("@" + writer_.test("setp.lt.u32", {round, std::to_string(rounds)}) + " bra", {next});
    });
}

}  // namespace gpudap::backend::probes
