#include "backend/cuda/probes/monitors/number_monitors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <span>

#include "backend/cuda/probes/monitors/accesses/memory_access.hpp"
#include "backend/cuda/probes/monitors/alarm_functions.hpp"
#include "backend/cuda/probes/monitors/float_code.hpp"
#include "backend/cuda/probes/monitors/load_log.hpp"
#include "backend/monitoring.hpp"

namespace gpudap::backend::probes {
namespace {

using Subject = Monitor::Subject;

}  // namespace

const std::string& NumberMonitors::origin_of(std::string_view name) {
    const auto [found, is_new] = origins_.try_emplace(std::string(name));
    if (is_new) found->second = editor_.writer().new_register(PtxWriter::Width::bits32);
    return found->second;
}

bool NumberMonitors::needs_origin(std::string_view name) const {
    return editor_.flow().needs_origin(name, kind_ == monitoring::nans);
}

void NumberMonitors::set_origin(std::string_view name, const std::string& origin) {
    editor_.writer().write(guard_.empty() ? "mov.b32" : "@" + guard_ + " mov.b32", {origin_of(name), origin});
}

// The code's own NaN counts as no bad operand, since the instruction that has it is where a NaN first appears.
std::string NumberMonitors::is_any_bad(const std::vector<FloatValue>& values) {
    PtxWriter& writer = editor_.writer();
    std::string any;
    std::string carries;
    for (const FloatValue& value : values) {
        if (value.is_literal() && kind_ == monitoring::nans) continue;
        if (value.format.is_pair && value.format.bits() == 32) {
            const std::string own = carries_of_bad_halves(writer, value, kind_ == monitoring::nans);
            carries = carries.empty() ? own : writer.compute(PtxWriter::Width::bits32, "or.b32", {carries, own});
            continue;
        }
        for (const FloatValue& number : numbers_of(writer, value)) {
            const std::string is_finite = fmt::format("testp.finite.f{}", number.format.bits());
            any = writer.either(any, kind_ == monitoring::nans ? test_for_nan(writer, number)
                                                               : writer.negated(writer.test(is_finite, {number.text})));
        }
    }
    if (carries.empty()) return any;
    const std::string signs = writer.compute(PtxWriter::Width::bits32, "and.b32", {carries, "0x80008000"});
    return writer.either(any, writer.test("setp.ne.u32", {signs, "0"}));
}

std::string NumberMonitors::is_any_true(const ValueFlow::Masks& masks) {
    if (masks.guards.contains("")) return {};
    PtxWriter& writer = editor_.writer();
    std::map<std::string_view, std::string> copies;
    const auto copy_of = [&](std::string_view name) {
        return copies.contains(name) ? copies[name] : std::string(name);
    };
    for (const std::size_t instruction : masks.recipe) {
        const InstructionParts& parts = editor_.flow().parts_at(instruction);
        std::vector<std::string> operands;
        std::ranges::transform(std::span(parts.operands).subspan(1), std::back_inserter(operands), copy_of);
        const int bits = editor_.function().bits_of_register(parts.operands[0]);
        copies[parts.operands[0]] = writer.compute(bits == 1 ? PtxWriter::Width::predicate : width_for(bits),
                                                   parts.opcode, {fmt::format("{}", fmt::join(operands, ", "))});
    }
    std::string any;
    for (const std::string_view guard : masks.guards) {
        const std::string holds = copy_of(InstructionParts{guard}.predicate());
        any = writer.either(any, guard.starts_with('!') ? writer.negated(holds) : holds);
    }
    return any;
}

std::string NumberMonitors::where_stored(const std::string& predicate) {
    return editor_.writer().both(predicate, is_any_true(editor_.flow().masks_of(editor_.instruction())));
}

JudgedNumber NumberMonitors::with_mode(JudgedNumber arguments, const std::string& bits) {
    arguments.words[2] = editor_.writer().compute(PtxWriter::Width::bits32, "or.b32", {bits, arguments.words[2]});
    return arguments;
}

JudgedNumber NumberMonitors::with_outlets(const JudgedNumber& arguments) {
    if (!alarms_.held().is_wanted()) return arguments;
    const ValueFlow& flow = editor_.flow();
    const ValueFlow::Masks outlets = flow.outlets_of(editor_.instruction());
    if (outlets.guards.empty()) return arguments;
    // The mode is 0 already where none of the masks holds.
    const bool are_masks = outlets.guards == flow.masks_of(editor_.instruction()).guards;
    const std::string is_stored = are_masks ? "" : is_any_true(outlets);
    PtxWriter& writer = editor_.writer();
    std::string bit = std::to_string(number_mode::is_out);
    if (!is_stored.empty()) bit = writer.compute(PtxWriter::Width::bits32, "selp.b32", {bit, "0", is_stored});
    return with_mode(arguments, bit);
}

JudgedNumber NumberMonitors::with_seed(const JudgedNumber& arguments, const SeededValue& value) {
    const std::uint32_t seed = alarms_.held().add_seed(kind_, value);
    return seed != 0 ? with_mode(arguments, std::to_string(seed)) : arguments;
}

JudgedNumber NumberMonitors::with_padding(const JudgedNumber& arguments, std::string_view name) {
    const RegisterContents* const contents = alarms_.held().contents();
    if (contents == nullptr) return arguments;
    const std::string is_data = is_any_true({contents->load_guards_of(name, editor_.instruction())});
    if (is_data.empty()) return arguments;
    return with_mode(arguments, editor_.writer().compute(PtxWriter::Width::bits32, "selp.b32",
                                                         {"0", std::to_string(number_mode::is_padding), is_data}));
}

void NumberMonitors::note_ways_out() {
    const RegisterContents* const contents = alarms_.held().contents();
    if (contents == nullptr) return;
    const ValueFlow& flow = editor_.flow();
    std::string is_bad = is_any_bad(contents->values_let_out_by(editor_.instruction(), kind_ == monitoring::nans));
    if (is_bad.empty()) return;
    // This runs in every thread, so no mask is computed for it.
    if (const ValueFlow::Masks masks = flow.masks_of(editor_.instruction()); masks.recipe.empty())
        is_bad = editor_.writer().both(is_bad, is_any_true(masks));
    alarms_.held().note_way_out(kind_, editor_.writer().both(editor_.guard(), is_bad));
}

JudgedNumber NumberMonitors::judge(const std::string& monitor, const std::string& place, std::uint32_t mode,
                                   const std::string& is_wanted, std::vector<FloatValue> numbers) {
    PtxWriter& writer = editor_.writer();
    const bool is_shared_code = editor_.module().is_debug && editor_.is_in_toolkit();
    std::string bits = std::to_string(kind_ | mode | (is_shared_code ? number_mode::is_in_toolkit : 0));
    if (!is_wanted.empty()) bits = writer.compute(PtxWriter::Width::bits32, "selp.b32", {bits, "0", is_wanted});
    return {{monitor, place, bits}, std::move(numbers)};
}

// A function with no lines is a library's, and is checked as a whole where it is called.
bool NumberMonitors::is_checked(const FloatOperation& operation) const {
    const ValueFlow& flow = editor_.flow();
    if (editor_.function().heading.line == 0) return false;
    if (flow.may_be_fused(editor_.instruction()) || needs_origin(operation.results[0].text)) return true;
    if (operation.kind == FloatOperation::Kind::multiplies_matrices) return true;
    return flow.fate_of(operation.results[0].text) != Fate::inspected &&
           (may_make(operation) || (kind_ == monitoring::nans && operation.has_nan_literal()));
}

bool NumberMonitors::may_make(const FloatOperation& operation) const {
    return operation.kind == FloatOperation::Kind::computes &&
           !(kind_ == monitoring::nans ? operation.has_harmless_nan : operation.has_harmless_infinity);
}

NumberMonitors::Expression NumberMonitors::hold_operands(const FloatOperation& operation) {
    Expression whole{operation.formula};
    std::size_t at = 0;
    for (const FloatValue& operand : operation.operands) {
        Expression part{"{}"};
        if (const auto term = fused_.find(operand.text); term != fused_.end()) {
            part = term->second;
        } else {
            part.inputs = {{{editor_.hold(operand.text, operand.format.bits()), operand.format}}};
            if (needs_origin(operand.text))
                part.inputs[0].origin =
                    editor_.writer().compute(PtxWriter::Width::bits32, "mov.b32", {origin_of(operand.text)});
            // The selection may overwrite the number that has been tested.
            if (std::isinf(operand.literal()) && kind_ == monitoring::infinities)
                part.inputs[0].origin = origin_of_picked_infinity(operation);
        }
        whole.inputs.insert(whole.inputs.end(), part.inputs.begin(), part.inputs.end());
        at = whole.formula.find("{}", at);
        if (at == std::string::npos) continue;
        whole.formula.replace(at, 2, part.formula);
        at += part.formula.size();
    }
    return whole;
}

// In Triton's sums across warps, the lanes that load nothing compute with leftovers, which may look like a NaN.
void NumberMonitors::clear_unset_results() {
    for (const std::string_view name : editor_.flow().results_left_unset(editor_.instruction())) {
        const int bits = editor_.function().bits_of_register(name);
        if (bits >= 16 && bits <= 64) editor_.writer().write(fmt::format("mov.b{}", bits), {name, "0"});
        if (needs_origin(name)) editor_.writer().write("mov.b32", {origin_of(name), "0"});
    }
}

std::string NumberMonitors::where_taken(std::string_view operand) {
    const InstructionParts& parts = editor_.parts();
    if (parts.name() != "selp" || parts.operands[1] == parts.operands[2]) return guard_;
    PtxWriter& writer = editor_.writer();
    const std::string picks_first = writer.test("mov.pred", {parts.operands[3]});
    return writer.both(guard_, operand == parts.operands[1] ? picks_first : writer.negated(picks_first));
}

void NumberMonitors::check_kept_origins() {
    PtxWriter& writer = editor_.writer();
    for (const std::string_view name :
         editor_.flow().origins_kept_by(editor_.instruction(), kind_ == monitoring::nans)) {
        if (fused_.contains(name) || editor_.function().heading.line == 0) continue;
        const FloatFormat format = editor_.flow().format_of(name).value_or(FloatFormat());
        const FloatValue value{editor_.hold(name, format.bits()), format};
        const std::string origin = writer.compute(PtxWriter::Width::bits32, "mov.b32", {origin_of(name)});
        const std::string is_made = writer.both(where_taken(name), writer.test("setp.ne.u32", {origin, "0"}));
        alarms_.raise_if(is_made, [&] {
            const JudgedNumber arguments = judge_origin(origin, where_stored(is_made), worst_of(writer, {value}),
                                                        editor_.flow().may_hold_loaded_nan(name));
            return with_seed(with_padding(with_outlets(arguments), name),
                             {.name = std::string(name), .is_operand = true});
        });
    }
}

void NumberMonitors::note_call_into_toolkit() {
    if (!editor_.module().is_debug || !editor_.opens_call() || editor_.is_in_toolkit()) return;
    PtxWriter& writer = editor_.writer();
    const std::string word = writer.new_register(PtxWriter::Width::bits64);
    writer.append_code(callers_word_into(word) + "\n");
    writer.write("st.global.u32", {"[" + word + "]", std::to_string(editor_.place())});
}

void NumberMonitors::before_instruction() {
    const std::optional<FloatOperation>& operation = editor_.flow().operation_at(editor_.instruction());
    const std::vector<MemoryAccess> accesses = memory_accesses_of(editor_.parts());
    if (log_ != nullptr) log_->before_instruction();
    guard_ = operation || !accesses.empty() ? editor_.guard() : "";
    clear_unset_results();
    check_kept_origins();
    follow_inspections();
    note_call_into_toolkit();
    note_ways_out();
    before_matrix_instruction();
    // Nothing may come between a call and the read of its result.
    if (operation && is_checked(*operation) && !editor_.parts().opcode.starts_with("ld.param"))
        expression_ = hold_operands(*operation);
    // A load may overwrite the register that holds its address.
    address_.clear();
    if (accesses.size() == 1 && std::ranges::count(accesses[0].data, words_of(accesses[0].address).at(0)) > 0)
        address_ = generic_address_of(accesses[0], editor_.module(), editor_.writer());
}

void NumberMonitors::after_instruction() {
    const ValueFlow& flow = editor_.flow();
    const std::optional<FloatOperation>& operation = flow.operation_at(editor_.instruction());
    if (log_ != nullptr) log_->after_instruction();
    if (!operation || !is_checked(*operation)) {
        for (const std::string_view result : flow.results_of(editor_.instruction())) {
            if (needs_origin(result)) set_origin(result, "0");
        }
        follow_unpacking();
        check_load();
        check_atomic();
        check_matrix_load();
        check_group_product();
        check_unaddressed_load();
        return;
    }
    if (editor_.parts().opcode.starts_with("ld.param")) expression_ = hold_operands(*operation);
    if (flow.may_be_fused(editor_.instruction())) {
        fused_[operation->results[0].text] = expression_;
    } else if (operation->kind == FloatOperation::Kind::multiplies_matrices) {
        check_matrix_product(*operation);
    } else if (needs_origin(operation->results[0].text)) {
        note_origin(*operation);
    } else {
        check_operation(*operation);
    }
}

JudgedNumber NumberMonitors::judge_operation(const std::string& monitor, const FloatOperation& operation,
                                             const std::vector<FloatValue>& results, std::size_t part) {
    PtxWriter& writer = editor_.writer();
    const bool is_written = operation.kind != FloatOperation::Kind::computes;
    std::vector<FloatValue> judged{results[part]};
    std::string sought = "0";
    for (const Input& input : expression_.inputs) {
        // A conversion to a pair takes the upper number first.
        const bool is_for_other_part =
            results.size() == 2 && !input.value.format.is_pair && (&input == expression_.inputs.data()) == (part == 0);
        if (is_for_other_part || (is_written && input.value.is_literal())) continue;
        const std::vector<FloatValue> own = numbers_of(writer, input.value);
        judged.push_back(own[std::min(part, own.size() - 1)]);
        if (log_ != nullptr) sought = log_->sought_nan_of(input.value, part, sought);
    }
    JudgedNumber arguments = judge(monitor, std::to_string(editor_.place()), 0, where_stored(guard_), judged);
    const std::string& name = operation.results[0].text;
    if (sought == "0")
        return with_seed(with_padding(with_outlets(arguments), name),
                         {name, results.size() == 2 ? std::optional(part) : std::nullopt});
    arguments.function = judge_use_function;
    return with_mode(arguments, sought);
}

bool NumberMonitors::excuses_negative_infinity() const {
    const bool may_be_librarys = !editor_.module().is_debug || editor_.is_in_toolkit();
    return kind_ == monitoring::infinities && may_be_librarys && editor_.flow().scales_exponent(editor_.instruction());
}

void NumberMonitors::check_operation(const FloatOperation& operation) {
    PtxWriter& writer = editor_.writer();
    const FloatValue& result = operation.results[0];
    std::vector<FloatValue> numbers =
        numbers_of(writer, {editor_.hold(result.text, result.format.bits()), result.format});
    if (excuses_negative_infinity())
        numbers[0].text = writer.compute(PtxWriter::Width::bits32, "max.f32", {numbers[0].text, "0f00000000"});
    const bool is_written = operation.kind != FloatOperation::Kind::computes;
    const std::string monitor = editor_.add({.formula = is_written ? "a constant in the code" : expression_.formula});
    for (std::size_t part = 0; part < numbers.size(); ++part) {
        alarms_.raise_if(writer.both(guard_, is_any_bad({numbers[part]})),
                         [&] { return judge_operation(monitor, operation, numbers, part); });
    }
}

std::string NumberMonitors::inherited_origin(const FloatValue& number, const std::string& otherwise) {
    const std::string inherited = needs_origin(number.text) ? origin_of(number.text) : "0";
    return editor_.writer().compute(PtxWriter::Width::bits32, "selp.b32", {inherited, otherwise, is_any_bad({number})});
}

std::string NumberMonitors::origin_of_picked_infinity(const FloatOperation& selection) {
    constexpr PtxWriter::Width width = PtxWriter::Width::bits32;
    PtxWriter& writer = editor_.writer();
    std::string origin = "0";
    for (const auto& [predicate, picks_if, number, test] : selection.library_tests) {
        const std::string own = inherited_origin(number, editor_.add_at(test, {Subject::earlier_operation}));
        origin = writer.compute(width, "selp.b32", {picks_if ? own : origin, picks_if ? origin : own, predicate});
    }
    return origin;
}

// `fmodf` and others answer a NaN with a constant, which is then no new one.
std::string NumberMonitors::origin_of_picked_nan() {
    std::string origin = editor_.add({Subject::earlier_operation});
    for (const FloatValue& number : editor_.flow().floats_tested_for(editor_.instruction()))
        origin = inherited_origin(number, origin);
    return origin;
}

// The logarithm's NaN is no new one if the exponent is a NaN too. Its pole counts only if a finite exponent keeps it an
// infinity.
std::string NumberMonitors::origin_of_fast_power(const FloatOperation& product, const Input& exponent,
                                                 const std::string& origin) {
    PtxWriter& writer = editor_.writer();
    std::string is_excused = is_any_bad({exponent.value});
    if (kind_ == monitoring::infinities)
        is_excused = writer.either(is_excused, test_for_nan(writer, product.results[0]));
    if (is_excused.empty()) return origin;
    const bool inherits = kind_ == monitoring::nans && !exponent.origin.empty();
    return writer.compute(PtxWriter::Width::bits32, "selp.b32", {inherits ? exponent.origin : "0", origin, is_excused});
}

void NumberMonitors::note_origin(const FloatOperation& operation) {
    constexpr PtxWriter::Width width = PtxWriter::Width::bits32;
    PtxWriter& writer = editor_.writer();
    const std::string& result = operation.results[0].text;
    const auto origin_in = [&](const Input& input) {
        if (input.value.is_nan_literal() && kind_ == monitoring::nans) return origin_of_picked_nan();
        return input.origin.empty() ? "0" : input.origin;
    };
    std::string origin = "0";
    if (operation.kind == FloatOperation::Kind::selects) {
        origin = writer.compute(
            width, "selp.b32",
            {origin_in(expression_.inputs.at(0)), origin_in(expression_.inputs.at(1)), operation.condition});
    } else {
        std::vector<FloatValue> inputs;
        for (const Input& input : expression_.inputs) {
            inputs.push_back(input.value);
            origin = either_origin(writer, origin, origin_in(input));
        }
        if (const std::optional<std::size_t> exponent = editor_.flow().exponent_of_fast_power(editor_.instruction()))
            origin = origin_of_fast_power(operation, expression_.inputs.at(*exponent), origin);
        if (may_make(operation)) {
            const std::string inherits = is_any_bad(inputs);
            std::string own = editor_.add({Subject::earlier_operation});
            if (excuses_negative_infinity()) {
                own = writer.compute(width, "selp.b32", {own, "0", writer.test("setp.gt.f32", {result, "0f00000000"})});
            } else if (kind_ == monitoring::infinities && operation.has_limited_domain) {
                own = writer.compute(width, "selp.b32",
                                     {"0", own, test_for_nan(writer, worst_of(writer, operation.results))});
            }
            origin = inherits.empty() ? own : writer.compute(width, "selp.b32", {origin, own, inherits});
        }
        const FloatFormat format = editor_.flow().format_of(result).value_or(FloatFormat());
        if (origin != "0") origin = writer.compute(width, "selp.b32", {origin, "0", is_any_bad({{result, format}})});
    }
    set_origin(result, origin);
}

// The sum goes straight to memory, so it is computed once more from the value that was there.
void NumberMonitors::check_atomic() {
    const std::vector<MemoryAccess> accesses = memory_accesses_of(editor_.parts());
    if (accesses.size() != 1 || accesses[0].operation != "add") return;
    const MemoryAccess& atomic = accesses[0];
    const std::optional<FloatFormat> format = FloatFormat::named(atomic.type);
    for (std::size_t index = 0; format && index < atomic.results.size(); ++index) {
        if (atomic.results[index] == "_" || atomic.results[index] == atomic.data[index]) continue;
        expression_ = {"the atomic sum {} + {}"};
        for (const std::string_view value : {atomic.results[index], atomic.data[index]})
            expression_.inputs.push_back({{editor_.hold(value, format->bits()), *format}});
        const std::string sum =
            editor_.writer().compute(width_for(format->bits()), fmt::format("add.rn.{}", atomic.type),
                                     {atomic.results[index], atomic.data[index]});
        check_operation({.results = {{sum, *format}}});
    }
}

}  // namespace gpudap::backend::probes
