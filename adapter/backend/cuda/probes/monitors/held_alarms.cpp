#include "backend/cuda/probes/monitors/held_alarms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "backend/cuda/probes/monitors/alarm_functions.hpp"
#include "backend/cuda/probes/monitors/trace/trace_code.hpp"
#include "backend/monitoring.hpp"

namespace gpudap::backend::probes {
namespace {

// A thread's notes start with their count. Each has the monitor, the place, the mode and the index of the line, and
// then the result and the operands. A thread that has no room for another raises that alarm at once.
constexpr std::size_t most_notes = 6;
constexpr std::size_t first_note = 8;
constexpr std::size_t note_size = 16 + (8 * (1 + most_operands));

/// A block that holds a NaN marks itself, since the NaNs that it meets from then on have not come from memory.
constexpr std::string_view hold_or_judge_number = R"(
.weak .global .align 4 .b8 gpu_dap_blocks_that_hold[65536];
.weak .func (.reg .b64 %record) gpu_dap_hold_or_judge(.reg .b64 %notes, .reg .b64 %seeds, .reg .b32 %ticks,
    .reg .b32 %line, .reg .b32 %site, .reg .b32 %place, .reg .b32 %wanted, .reg .f64 %result, .reg .f64 %a,
    .reg .f64 %b, .reg .f64 %c, .reg .f64 %d)
{{
.reg .pred %p, %is_nan, %inherits, %holds;
.reg .b32 %mode, %mark, %count, %x, %y;
.reg .b64 %at, %wide;
bfe.u32 %mode, %wanted, 0, {seed_shift};
{classify_nan}
{classify_infinity}
not.pred %p, %inherits;
and.pred %p, %p, %is_nan;
or.pred %holds, %holds, %p;
and.b32 %x, %mode, {is_out};
setp.eq.and.u32 %holds, %x, 0, %holds;
{set_seed}

mov.u32 %mark, %ctaid.z;
mov.u32 %x, %nctaid.y;
mov.u32 %y, %ctaid.y;
mad.lo.u32 %mark, %mark, %x, %y;
mov.u32 %x, %nctaid.x;
mov.u32 %y, %ctaid.x;
mad.lo.u32 %mark, %mark, %x, %y;
mov.u64 %wide, %gridid;
cvt.u32.u64 %x, %wide;
add.u32 %x, %x, 1;
mad.lo.u32 %mark, %x, 0x9e3779b1, %mark;
and.b32 %x, %mark, 16383;
mov.u64 %at, gpu_dap_blocks_that_hold;
mad.wide.u32 %at, %x, 4, %at;
ld.volatile.global.u32 %x, [%at];
setp.eq.and.u32 %p, %x, %mark, %inherits;
and.pred %p, %p, %is_nan;
@%p mov.u32 %mode, 0;
and.pred %p, %holds, %is_nan;
@%p st.volatile.global.u32 [%at], %mark;

ld.local.u32 %count, [%notes];
{look_at_notes}
setp.lt.and.u32 %holds, %count, {most_notes}, %holds;
mad.wide.u32 %at, %count, {note_size}, %notes;
add.u64 %at, %at, {first_note};
add.u32 %count, %count, 1;
@%holds st.local.u32 [%notes], %count;
@%holds st.local.v2.u32 [%at], {{%site, %place}};
@%holds st.local.v2.u32 [%at+8], {{%mode, %line}};
@%holds st.local.f64 [%at+16], %result;
@%holds st.local.f64 [%at+24], %a;
@%holds st.local.f64 [%at+32], %b;
@%holds st.local.f64 [%at+40], %c;
@%holds st.local.f64 [%at+48], %d;
@%holds mov.u32 %mode, 0;
call.uni (%record), {judge_number}, (%site, %place, %mode, %result, %a, %b, %c, %d);
ret;
}}
)";

/// A thread holds one alarm of each kind at each line.
constexpr std::string_view look_at_note = R"(
setp.gt.and.u32 %p, %count, {index}, %holds;
@%p ld.local.v2.u32 {{%x, %y}}, [%notes+{offset}];
setp.eq.and.u32 %p, %x, %mode, %p;
setp.eq.and.u32 %p, %y, %line, %p;
@%p mov.u32 %mode, 0;
@%p mov.pred %holds, 0;
)";

}  // namespace

HeldAlarms::HeldAlarms(FunctionEditor& editor, std::uint32_t kinds)
    : editor_(editor), seeds_(fmt::format("gpu_dap_seeds_{}", editor.function().first)) {
    if ((kinds & (monitoring::nans | monitoring::infinities)) == 0 || !editor.flow().can_hold_alarms()) return;
    contents_.emplace(editor.function(), editor.flow());
    plan_.emplace(editor.function(), editor.flow());
}

std::string HeldAlarms::functions() {
    FunctionText text = text_for_numbers("%holds");
    std::string looks;
    for (std::size_t index = 0; index < most_notes; ++index) {
        text.define({{"index", index}, {"offset", first_note + (index * note_size) + 8}});
        looks += text.expand(look_at_note);
    }
    text.define_as_it_is("look_at_notes", looks);
    text.define_as_it_is("set_seed", TraceSeeds::setting_code());
    text.define({{"most_notes", most_notes},
                 {"seed_shift", number_mode::seed_shift},
                 {"first_note", first_note},
                 {"note_size", note_size},
                 {"is_out", number_mode::is_out}});
    return text.expand(hold_or_judge_number);
}

std::string HeldAlarms::notes() const {
    return fmt::format("gpu_dap_notes_{}", editor_.function().first);
}

std::string HeldAlarms::declarations() const {
    if (!is_wanted()) return {};
    return fmt::format(".local .align 8 .b8 {}[{}];\n", notes(), first_note + (most_notes * note_size)) +
           seeds_.declaration();
}

std::size_t HeldAlarms::line_of(std::size_t instruction) {
    auto line = std::ranges::find_if(
        lines_, [&](const Line& each) { return editor_.lines().have_same_stack(each.instruction, instruction); });
    const std::size_t sequel = editor_.flow().earliest_sequel_of(instruction);
    if (line == lines_.end()) line = lines_.insert(line, {instruction, sequel});
    line->earliest_sequel = std::min(line->earliest_sequel, sequel);
    return static_cast<std::size_t>(line - lines_.begin());
}

// Each line has two groups of seeds: the first for NaNs, and the second for infinities.
std::uint32_t HeldAlarms::add_seed(std::uint32_t kind, const SeededValue& value) {
    if (!plan_ || !plan_->may_be_tainted(value.name)) return 0;
    const std::size_t group = (2 * line_of(editor_.instruction())) + (kind == monitoring::nans ? 0 : 1);
    return seeds_.add(editor_.instruction(), value, group);
}

std::string HeldAlarms::hold_or_judge(const std::string& arguments, std::size_t instruction) {
    PtxWriter& writer = editor_.writer();
    const std::string own_notes = writer.compute(PtxWriter::Width::bits64, "mov.u64", {notes()});
    return call(writer, "gpu_dap_hold_or_judge",
                {own_notes, writer.compute(PtxWriter::Width::bits64, "mov.u64", {seeds_.array()}), ticks_,
                 std::to_string(line_of(instruction)), arguments});
}

void HeldAlarms::note_way_out(std::uint32_t kind, const std::string& is_bad) {
    editor_.writer().write("@" + is_bad + " mov.u32",
                           {kind == monitoring::nans ? last_nan_out_ : last_infinity_out_,
                            std::to_string(editor_.flow().running_order_of(editor_.instruction()))});
}

std::string HeldAlarms::in_any_thread(const std::string& predicate) {
    return editor_.writer().test("barrier.red.or.pred", {"0", predicate});
}

std::string HeldAlarms::judge_note(const std::string& slot, std::size_t line, const std::string& kinds,
                                   const std::string& padding) {
    constexpr PtxWriter::Width word = PtxWriter::Width::bits32;
    constexpr PtxWriter::Width wide = PtxWriter::Width::bits64;
    PtxWriter& writer = editor_.writer();
    const std::string note = writer.compute(
        wide, "mad.wide.u32", {slot, std::to_string(note_size), writer.compute(wide, "mov.u64", {notes()})});
    const auto load = [&](PtxWriter::Width width, std::size_t offset) {
        return writer.compute(width, width == word ? "ld.local.u32" : "ld.local.f64",
                              {fmt::format("[{}+{}]", note, first_note + offset)});
    };
    const std::string exists =
        writer.test("setp.lt.u32", {slot, writer.compute(word, "ld.local.u32", {"[" + notes() + "]"})});
    const std::string is_at_line = writer.test("setp.eq.and.u32", {load(word, 12), std::to_string(line), exists});
    const std::string noted = load(word, 8);
    const std::string own_padding = writer.compute(word, "and.b32", {noted, std::to_string(number_mode::is_padding)});
    const std::string is_due = writer.test("setp.eq.and.u32", {own_padding, padding, is_at_line});
    const std::string wanted =
        writer.compute(word, "and.b32", {noted, writer.compute(word, "or.b32", {kinds, padding})});
    const std::string mode = writer.compute(word, "selp.b32", {wanted, "0", is_due});
    return call(writer, judge_number_function,
                {load(word, 0), load(word, 4), mode, load(wide, 16), load(wide, 24), load(wide, 32), load(wide, 40),
                 load(wide, 48)});
}

std::string HeldAlarms::is_traced_with(std::size_t note, const std::string& line, const std::string& kind) {
    constexpr PtxWriter::Width word = PtxWriter::Width::bits32;
    PtxWriter& writer = editor_.writer();
    const auto load = [&](std::size_t offset) {
        return writer.compute(word, "ld.local.u32", {fmt::format("[{}+{}]", notes(), offset)});
    };
    const std::size_t start = first_note + (note * note_size);
    const std::string bits = writer.compute(word, "or.b32", {kind, std::to_string(number_mode::has_seed)});
    const std::string exists = writer.test("setp.gt.u32", {load(0), std::to_string(note)});
    const std::string is_at_line = writer.test("setp.eq.and.u32", {load(start + 12), line, exists});
    return writer.test("setp.eq.and.u32", {writer.compute(word, "and.b32", {load(start + 8), bits}), bits, is_at_line});
}

// The first trace starts from all threads, and each further one halves their number. If none matters, the result is no
// thread's index.
std::string HeldAlarms::first_thread_that_matters(const TracePlan& plan, const std::string& group) {
    constexpr PtxWriter::Width word = PtxWriter::Width::bits32;
    constexpr std::string_view most_threads = "1024";
    PtxWriter& writer = editor_.writer();
    const std::string first = writer.compute(word, "mov.u32", {"0"});
    const std::string count = writer.compute(word, "mov.u32", {most_threads});
    const std::string again = writer.new_label();
    writer.place_label(again);
    const std::string end = writer.compute(word, "add.u32", {first, count});
    const std::string takes_part = writer.test("setp.lt.u32", {writer.compute(word, "mov.u32", {"%tid.x"}), end});
    const std::string own_group = writer.compute(word, "selp.b32", {group, "-1", takes_part});
    const std::string is_out = in_any_thread(write_trace(writer, editor_.module(), plan, seeds_, own_group));
    writer.write("selp.b32", {first, first, end, is_out});
    writer.write("shr.u32", {count, count, "1"});
    const std::string is_open =
        writer.test("setp.lt.and.u32", {first, most_threads, writer.test("setp.ne.u32", {count, "0"})});
    writer.write("@" + is_open + " bra", {again});
    return first;
}

void HeldAlarms::drop_harmless_alarms(const TracePlan& plan) {
    constexpr PtxWriter::Width word = PtxWriter::Width::bits32;
    PtxWriter& writer = editor_.writer();
    const std::string group = writer.compute(word, "mov.u32", {"0"});
    const std::string next = writer.new_label();
    const std::string done = writer.new_label();
    writer.place_label(next);
    const std::string line = writer.compute(word, "shr.u32", {group, "1"});
    const std::string is_nan = writer.test("setp.eq.u32", {writer.compute(word, "and.b32", {group, "1"}), "0"});
    const std::string kind = writer.compute(
        word, "selp.b32", {std::to_string(monitoring::nans), std::to_string(monitoring::infinities), is_nan});
    const std::string last_out = writer.compute(word, "selp.b32", {last_nan_out_, last_infinity_out_, is_nan});
    std::string holds;
    for (std::size_t note = 0; note < most_notes; ++note)
        holds = writer.either(holds, is_traced_with(note, line, kind));
    writer.write("@!" + in_any_thread(holds) + " bra", {done});
    writer.write("@!" + in_any_thread(writer.test("setp.ne.u32", {last_out, "0"})) + " bra", {done});
    const std::string thread = first_thread_that_matters(plan, group);
    const std::string drops = writer.test("setp.ne.u32", {writer.compute(word, "mov.u32", {"%tid.x"}), thread});
    for (std::size_t note = 0; note < most_notes; ++note) {
        writer.write("@" + writer.both(drops, is_traced_with(note, line, kind)) + " st.local.u32",
                     {fmt::format("[{}+{}]", notes(), first_note + (note * note_size) + 8), "0"});
    }
    writer.place_label(done);
    writer.write("add.u32", {group, group, "1"});
    writer.write("@" + writer.test("setp.lt.u32", {group, std::to_string(2 * lines_.size())}) + " bra", {next});
}

// The barriers also put the alarms of all threads in the order of their lines. Those of padding wait for a second
// pass, since what has got out is likelier to have come from any other.
void HeldAlarms::raise_all() {
    constexpr PtxWriter::Width word = PtxWriter::Width::bits32;
    PtxWriter& writer = editor_.writer();
    const std::string holds =
        writer.test("setp.ne.u32", {writer.compute(word, "ld.local.u32", {"[" + notes() + "]"}), "0"});
    const std::string any_out = writer.compute(word, "or.b32", {last_nan_out_, last_infinity_out_});
    writer.write("@!" + in_any_thread(writer.test("setp.ne.u32", {any_out, "0"})) + " bra", {label_of_return_});
    writer.write("@!" + in_any_thread(holds) + " bra", {label_of_return_});
    if (plan_ && !seeds_.is_empty()) drop_harmless_alarms(*plan_);
    std::vector<std::size_t> order(lines_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [this](std::size_t each) {
        return std::pair(editor_.flow().running_order_of(lines_[each].instruction), each);
    });
    const std::string padding = writer.compute(word, "mov.u32", {"0"});
    const std::string next_pass = writer.new_label();
    writer.place_label(next_pass);
    for (const std::size_t index : order) {
        const auto if_out = [&](const std::string& last_out, std::uint32_t kind) {
            const std::string is_out =
                writer.test("setp.ge.u32", {last_out, std::to_string(lines_[index].earliest_sequel)});
            return writer.compute(word, "selp.b32", {std::to_string(kind), "0", in_any_thread(is_out)});
        };
        const std::string for_nans = if_out(last_nan_out_, monitoring::nans);
        const std::string kinds =
            writer.compute(word, "or.b32", {for_nans, if_out(last_infinity_out_, monitoring::infinities)});
        editor_.raise_for_each(
            holds, most_notes, [&](const std::string& slot) { return judge_note(slot, index, kinds, padding); },
            lines_[index].instruction);
        editor_.raise_early();
    }
    writer.write("xor.b32", {padding, padding, std::to_string(number_mode::is_padding)});
    writer.write("@" + writer.test("setp.ne.u32", {padding, "0"}) + " bra", {next_pass});
    writer.write("bra", {label_of_return_});
}

void HeldAlarms::before_instruction() {
    if (!plan_) return;
    PtxWriter& writer = editor_.writer();
    if (editor_.instruction() == editor_.function().first) {
        for (const std::string& array : {notes(), seeds_.array()})
            writer.write("st.local.u32", {"[" + array + "]", "0"});
        ticks_ = writer.compute(PtxWriter::Width::bits32, "mov.u32", {"0"});
        last_nan_out_ = writer.compute(PtxWriter::Width::bits32, "mov.u32", {"0"});
        last_infinity_out_ = writer.compute(PtxWriter::Width::bits32, "mov.u32", {"0"});
        label_of_raising_ = writer.new_label();
        label_of_return_ = writer.new_label();
    }
    if (plan_->ticks_at(editor_.instruction())) writer.write("add.u32", {ticks_, ticks_, "1"});
    if (editor_.parts().name() != "ret") return;
    writer.write("bra", {label_of_raising_});
    writer.place_label(label_of_return_);
}

// The return need not be the last instruction of the text, and only after that are all the lines known.
void HeldAlarms::after_last_instruction() {
    if (!is_wanted()) return;
    editor_.writer().place_label(label_of_raising_);
    raise_all();
}

}  // namespace gpudap::backend::probes
