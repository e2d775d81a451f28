#include "backend/cuda/probes/monitors/number_alarms.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "backend/cuda/probes/monitors/float_code.hpp"

namespace gpudap::backend::probes {
namespace {

/// The operands of all turns stay in registers until the branch.
constexpr std::size_t most_turns = 8;

using Width = PtxWriter::Width;

// Floats are widened only once they have been chosen, which takes a third of the code.
FloatValue select_number(PtxWriter& writer, const FloatValue& own, const FloatValue& other, const std::string& is_own) {
    if (own.text == other.text) return own;
    if (own.format.bits() == 32 && other.format.bits() == 32)
        return {writer.compute(Width::bits32, "selp.f32", {own.text, other.text, is_own})};
    return wide_value(
        writer.compute(Width::bits64, "selp.f64", {as_double(writer, own), as_double(writer, other), is_own}));
}

}  // namespace

void NumberAlarms::raise_if(const std::string& is_suspect, const std::function<JudgedNumber()>& prepare) {
    write_series();
    if (!turns_.empty() &&
        (turns_.size() == most_turns || editor_.module().is_debug || !editor_.has_stack_of(first_instruction_)))
        write_turns();
    if (turns_.empty()) first_instruction_ = editor_.instruction();
    PtxWriter& writer = editor_.writer();
    is_any_suspect_ = writer.either(is_any_suspect_, is_suspect);
    const std::string earlier = writer.take_code();
    JudgedNumber arguments = prepare();
    // Each turn has all the numbers, so that one can be chosen for each argument.
    arguments.numbers.resize(1 + most_operands, {"0f00000000"});
    turns_.push_back({writer.take_code(), arguments});
    writer.append_code(earlier);
}

void NumberAlarms::raise_alone_if(const std::string& is_suspect, const std::function<JudgedNumber()>& prepare) {
    write_turns();
    raise_if(is_suspect, prepare);
    write_turns();
}

void NumberAlarms::raise_in_series(Series member) {
    write_turns();
    const auto series = std::ranges::find_if(series_, [&](const Series& each) {
        return each.event == member.event && each.key == member.key && editor_.has_stack_of(each.first_instruction);
    });
    if (series == series_.end()) {
        member.first_instruction = editor_.instruction();
        series_.push_back(std::move(member));
        return;
    }
    PtxWriter& writer = editor_.writer();
    if (!member.address.empty())
        series->address =
            writer.compute(Width::bits64, "selp.b64", {series->address, member.address, series->is_suspect});
    series->is_suspect = writer.either(series->is_suspect, member.is_suspect);
}

void NumberAlarms::after_instruction() {
    const ValueFlow& flow = editor_.flow();
    has_used_float_ = !series_.empty() && (has_used_float_ || flow.uses_float(editor_.instruction()));
    // The operands of turns would compete with loads for registers.
    const bool may_load = turns_.empty() && !has_used_float_;
    if (!editor_.module().is_debug && flow.is_followed_by_computation(editor_.instruction(), may_load)) return;
    write_turns();
    write_series();
    has_used_float_ = false;
}

std::string NumberAlarms::call_judge(JudgedNumber arguments, std::size_t first_instruction) {
    PtxWriter& writer = editor_.writer();
    arguments.numbers.resize(1 + most_operands, {"0f00000000"});
    std::vector<std::string> texts(arguments.words.begin(), arguments.words.end());
    for (const FloatValue& number : arguments.numbers) texts.push_back(as_double(writer, number));
    const std::string all = fmt::format("{}", fmt::join(texts, ", "));
    return held_.is_wanted() ? held_.hold_or_judge(all, first_instruction) : call(writer, arguments.function, {all});
}

std::string NumberAlarms::judge_turn(const std::string& round) {
    PtxWriter& writer = editor_.writer();
    writer.append_code(turns_[0].code);
    JudgedNumber chosen = turns_[0].arguments;
    for (std::size_t index = 1; index < turns_.size(); ++index) {
        writer.append_code(turns_[index].code);
        const std::string is_its_turn = writer.test("setp.eq.u32", {round, std::to_string(index)});
        const auto& [words, numbers, function] = turns_[index].arguments;
        for (std::size_t at = 0; at < words.size(); ++at) {
            std::string& word = chosen.words.at(at);
            if (word != words.at(at))
                word = writer.compute(Width::bits32, "selp.b32", {words.at(at), word, is_its_turn});
        }
        for (std::size_t at = 0; at < numbers.size(); ++at)
            chosen.numbers[at] = select_number(writer, numbers[at], chosen.numbers[at], is_its_turn);
    }
    return call_judge(chosen, first_instruction_);
}

void NumberAlarms::write_turns() {
    if (turns_.empty()) return;
    editor_.raise_for_each(
        is_any_suspect_, static_cast<int>(turns_.size()),
        [this](const std::string& round) { return judge_turn(round); }, first_instruction_);
    turns_.clear();
    is_any_suspect_.clear();
}

void NumberAlarms::write_series() {
    for (const Series::Event event : {Series::Event::loaded, Series::Event::made, Series::Event::met}) {
        for (const Series& each : series_) {
            const auto judge = [&](const std::string& /*round*/) {
                return call_judge(each.prepare(each), each.first_instruction);
            };
            if (each.event == event) editor_.raise_for_each(each.is_suspect, 1, judge, each.first_instruction);
        }
    }
    series_.clear();
}

}  // namespace gpudap::backend::probes
