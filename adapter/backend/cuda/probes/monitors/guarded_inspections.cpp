// This is the part of `NumberMonitors` that follows a comparison or a maximum which the compiler may have run ahead of
// its guard. A bad value that it has looked at raises the alarm only once the guard has let the outcome through.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "backend/cuda/probes/monitors/float_code.hpp"
#include "backend/cuda/probes/monitors/number_monitors.hpp"
#include "backend/monitoring.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

std::string select_origin(PtxWriter& writer, const std::string& chosen, const std::string& other,
                          std::string_view condition) {
    return chosen == other ? chosen : writer.compute(PtxWriter::Width::bits32, "selp.b32", {chosen, other, condition});
}

}  // namespace

std::string NumberMonitors::cause_of(std::string_view operand) {
    const ValueFlow& flow = editor_.flow();
    PtxWriter& writer = editor_.writer();
    const auto found = causes_.find(operand);
    std::string cause = found != causes_.end() ? found->second : "0";
    const std::size_t instruction = editor_.instruction();
    // A result that is a good number cannot carry the origin on.
    const std::optional<std::size_t> exponent =
        kind_ == monitoring::infinities ? flow.exponent_of_fast_power(instruction) : std::nullopt;
    const bool loses_origin = flow.hides_undecided_value(instruction, kind_ == monitoring::nans) ||
                              (exponent && operand == editor_.parts().operands.at(1 + *exponent));
    if ((!flow.inspects_ahead(instruction) && !loses_origin) || !needs_origin(operand)) return cause;
    // The instruction may overwrite its operand, and that origin with it.
    if (kind_ == monitoring::infinities)
        return either_origin(writer, cause, writer.compute(PtxWriter::Width::bits32, "mov.b32", {origin_of(operand)}));
    const FloatValue value =
        worst_of(writer, {{std::string(operand), flow.format_of(operand).value_or(FloatFormat())}});
    return either_origin(writer, cause, select_origin(writer, origin_of(operand), "0", test_for_nan(writer, value)));
}

std::string NumberMonitors::cause_of_result() {
    PtxWriter& writer = editor_.writer();
    const InstructionParts& parts = editor_.parts();
    std::vector<std::string> causes;
    causes.reserve(parts.operands.size());
    causes.emplace_back("0");
    for (const std::string_view operand : std::span(parts.operands).subspan(1)) {
        std::string& cause = causes.emplace_back("0");
        for (const std::string_view element : elements_of(operand))
            cause = either_origin(writer, cause, cause_of(element));
    }
    if (std::ranges::all_of(causes, [](const std::string& each) { return each == "0"; })) return "0";
    if (parts.name() == "selp")
        return either_origin(writer, select_origin(writer, causes[1], causes[2], parts.operands[3]), causes[3]);
    std::string any = "0";
    for (const std::string& cause : std::span(causes).subspan(1)) any = either_origin(writer, any, cause);
    if (!is_one_of(parts.opcode, {"and.pred", "or.pred"})) return any;
    // A side that settles the result by itself makes the other needless, unless a bad value has decided it too.
    for (const std::size_t side : {1, 2}) {
        const std::string holds(parts.operands[side]);
        std::string is_open = parts.name() == "and" ? holds : writer.negated(holds);
        if (causes[side] != "0") is_open = writer.either(is_open, writer.test("setp.ne.u32", {causes[side], "0"}));
        any = select_origin(writer, any, "0", is_open);
    }
    return any;
}

void NumberMonitors::follow_inspections() {
    const std::vector<std::string_view>& results = editor_.flow().results_of(editor_.instruction());
    const std::string cause = results.size() == 1 && editor_.function().heading.line != 0 ? cause_of_result() : "0";
    if (cause == "0") return;
    if (editor_.flow().is_computed_ahead(editor_.instruction())) {
        causes_[std::string(results[0])] = cause;
        return;
    }
    const std::string is_made = editor_.writer().test("setp.ne.u32", {cause, "0"});
    const FloatValue value{kind_ == monitoring::nans ? nan_as_float : infinity_as_float};
    // The value has decided something already, and so is hidden.
    if (alarms_.held().is_wanted()) alarms_.held().note_way_out(kind_, is_made);
    alarms_.raise_if(is_made, [&] {
        const JudgedNumber arguments =
            judge_origin(cause, where_stored(is_made), value, editor_.flow().may_ignore_loads());
        return with_seed(with_outlets(arguments), {std::string(results[0])});
    });
}

}  // namespace gpudap::backend::probes
