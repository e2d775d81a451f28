#include "backend/cuda/probes/monitors/logged_load_monitors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "backend/cuda/probes/code/call_graph.hpp"
#include "backend/cuda/probes/monitors/alarm_functions.hpp"
#include "backend/cuda/probes/monitors/float_code.hpp"
#include "backend/cuda/probes/monitors/load_log.hpp"
#include "backend/labelled_text.hpp"
#include "backend/monitoring.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

std::uint32_t as_sought_size(int bytes) {
    return static_cast<std::uint32_t>(std::min(bytes, 8)) << sought_nan::size_shift;
}

int bytes_of_number(FloatFormat format) {
    return FloatFormat{format.scalar}.bits() / 8;
}

}  // namespace

std::set<std::string_view> functions_without_halves(const PtxModule& module) {
    const CallGraph graph = call_graph_of(std::array{&module});
    std::set<std::string_view> with_halves;
    for (const PtxFunction& function : module.functions) {
        if (mentions_any(function.body, {".f16", ".bf16", "__half", "bfloat16"})) with_halves.insert(function.name);
    }
    // A function of another object may have halves too, and one that only another object calls may be given some.
    const auto may_have_halves = [&](std::string_view name) {
        return with_halves.contains(name) || (name.starts_with("_Z") && !graph.contains(name));
    };
    std::set<std::string_view> without;
    std::set<std::string_view> with;
    for (const PtxFunction& kernel : module.functions) {
        if (!kernel.is_kernel) continue;
        std::set<std::string_view> reached = reached_from(graph, kernel.name);
        reached.insert(kernel.name);
        (std::ranges::any_of(reached, may_have_halves) ? with : without).merge(reached);
    }
    std::erase_if(without, [&with](std::string_view name) { return with.contains(name); });
    return without;
}

// A 16-bit number is the upper half of its word.
std::string LoggedLoadMonitors::word_of(const Bits& bits, int index) {
    constexpr PtxWriter::Width width = PtxWriter::Width::bits32;
    PtxWriter& writer = editor_.writer();
    const int declared = std::max(editor_.function().bits_of_register(bits.text), bits.count);
    if (declared == 16)
        return writer.compute(width, "mov.b32",
                              {"{0, " + writer.compute(PtxWriter::Width::bits16, "mov.b16", {bits.text}) + "}"});
    std::array words{bits.text, std::string()};
    if (declared == 64) {
        words = {writer.new_register(width), writer.new_register(width)};
        writer.write("mov.b64", {fmt::format("{{{}, {}}}", words[0], words[1]), bits.text});
    }
    return bits.count == 16 ? writer.compute(width, "shl.b32", {words[0], "16"}) : words.at(index);
}

std::string LoggedLoadMonitors::may_be_nan(const Bits& bits) {
    PtxWriter& writer = editor_.writer();
    std::string any;
    if (bits.format) {
        for (const FloatValue& number : numbers_of(writer, {bits.text, *bits.format}))
            any = writer.either(any, test_for_nan(writer, number));
        return any;
    }
    for (int index = 0; index * 32 < bits.count; ++index) {
        const std::string carries =
            carries_of_bad_halves(writer, {word_of(bits, index), {FloatFormat::Scalar::half, true}}, true);
        const std::string signs =
            writer.compute(PtxWriter::Width::bits32, "and.b32", {carries, has_halves_ ? "0x80008000" : "0x80000000"});
        any = writer.either(any, writer.test("setp.ne.u32", {signs, "0"}));
    }
    return any;
}

std::vector<LoggedLoadMonitors::Piece> LoggedLoadMonitors::pieces_of(const Bits& bits) {
    PtxWriter& writer = editor_.writer();
    const std::vector<FloatValue> numbers =
        bits.format ? numbers_of(writer, {bits.text, *bits.format}) : std::vector<FloatValue>();
    const int unknown_size = has_halves_ ? 2 : 4;
    const int size = std::min(bits.format ? bytes_of_number(*bits.format) : unknown_size, bits.count / 8);
    std::vector<Piece> pieces;
    for (int offset = size - 2; offset < bits.count / 8; offset += size) {
        const std::string word = writer.compute(PtxWriter::Width::bits32, "mov.b32", {word_of(bits, offset / 4)});
        const bool is_upper = bits.count == 16 || offset % 4 == 2;
        const std::string key =
            writer.compute(PtxWriter::Width::bits32, "bfe.u32", {word, is_upper ? "16" : "0", "15"});
        pieces.push_back({bits.format ? test_for_nan(writer, numbers.at(pieces.size()))
                                      : writer.test("setp.gt.u32", {key, "0x7c00"}),
                          key, static_cast<std::size_t>(offset)});
    }
    return pieces;
}

std::string LoggedLoadMonitors::describe(const Piece& piece, std::uint32_t rest, const std::string& other) {
    PtxWriter& writer = editor_.writer();
    const std::string own =
        writer.compute(PtxWriter::Width::bits32, "mad.lo.u32",
                       {piece.key, std::to_string(1U << sought_nan::key_shift), std::to_string(rest)});
    return writer.compute(PtxWriter::Width::bits32, "selp.b32", {own, other, piece.is_nan});
}

std::string LoggedLoadMonitors::sought_nan_of(const FloatValue& value, std::size_t part, const std::string& other) {
    if (value.is_literal() || !editor_.flow().may_be_copy_of_load(value.text)) return other;
    const std::vector<Piece> pieces = pieces_of({value.text, value.format.bits(), value.format});
    return describe(pieces[std::min(part, pieces.size() - 1)],
                    sought_nan::is_float | as_sought_size(bytes_of_number(value.format)), other);
}

void LoggedLoadMonitors::log_load(const MemoryAccess& load, const std::vector<Bits>& elements,
                                  const std::string& address) {
    PtxWriter& writer = editor_.writer();
    std::string is_suspect;
    for (const Bits& each : elements) {
        if (!each.text.empty()) is_suspect = writer.either(is_suspect, may_be_nan(each));
    }
    if (is_suspect.empty()) return;
    const std::string start = address.empty() ? generic_address_of(load, editor_.module(), writer) : address;
    const std::string is_wanted = writer.both(editor_.guard(), is_outside_stack(writer, start));
    // The latest entry is the first to be found, and padding is at the end of a vector.
    editor_.run_if(writer.both(is_suspect, is_wanted), [&] {
        for (std::size_t index = elements.size(); index-- > 0;) {
            const Bits& bits = elements[index];
            if (bits.text.empty()) continue;
            const std::uint32_t rest = bits.format
                                           ? sought_nan::is_float | as_sought_size(bytes_of_number(*bits.format))
                                           : as_sought_size(load.size);
            std::vector<Piece> pieces = pieces_of(bits);
            std::ranges::reverse(pieces);
            for (Piece& piece : pieces) {
                piece.is_nan = writer.both(piece.is_nan, is_wanted);
                const std::string offset = std::to_string((index * bits.count / 8) + piece.offset);
                call(
                    writer, log_load_function,
                    {writer.compute(PtxWriter::Width::bits64, "add.u64", {start, offset}), describe(piece, rest, "0")});
            }
        }
    });
}

std::string LoggedLoadMonitors::judge_use(const std::string& sought) {
    PtxWriter& writer = editor_.writer();
    const std::uint32_t mode = monitoring::nans | number_mode::cannot_make | sought_nan::must_be_logged |
                               (editor_.is_in_toolkit() ? number_mode::is_in_toolkit : 0);
    const std::string word = writer.compute(PtxWriter::Width::bits32, "or.b32", {sought, std::to_string(mode)});
    const std::string own =
        writer.compute(PtxWriter::Width::bits32, "selp.b32", {word, "0", writer.test("setp.ne.u32", {sought, "0"})});
    const std::string zero = as_double(writer, {"0f00000000"});
    return call(writer, judge_use_function,
                {editor_.add({}), std::to_string(editor_.place()), own, as_double(writer, {nan_as_float}), zero, zero,
                 zero, zero});
}

void LoggedLoadMonitors::check_use(std::string_view operand, std::string_view type, const std::string& is_wanted) {
    Bits bits{std::string(operand), MemoryAccess{.type = type}.element_bits(), FloatFormat::named(type)};
    if (FloatValue{bits.text}.is_literal() || bits.count < 16 || bits.count > 64 ||
        !editor_.flow().may_be_copy_of_load(operand))
        return;
    PtxWriter& writer = editor_.writer();
    const int size = bits.format ? bytes_of_number(*bits.format) : bits.count / 8;
    const std::uint32_t rest = (bits.format ? sought_nan::is_float : 0) | as_sought_size(size);
    editor_.raise_if(writer.both(is_wanted, may_be_nan(bits)), [&] {
        std::string sought = "0";
        for (Piece& piece : pieces_of(bits)) {
            piece.is_nan = writer.both(piece.is_nan, is_wanted);
            sought = describe(piece, rest, sought);
        }
        return judge_use(sought);
    });
}

// The lane that has the operand need not be one of those whose results are NaNs.
void LoggedLoadMonitors::check_matrix_operands(const std::vector<FloatValue>& operands, const std::string& is_bad) {
    editor_.raise_if(is_bad, [&] {
        std::string sought = "0";
        for (const FloatValue& operand : operands) {
            if (operand.format.is_pair) sought = sought_nan_of(operand, 1, sought);
            sought = sought_nan_of(operand, 0, sought);
        }
        return judge_use(sought);
    });
}

// A function with no lines is a library's, and has no monitors.
void LoggedLoadMonitors::check_arguments() {
    const PtxModule& module = editor_.module();
    const auto callee =
        std::ranges::find(module.functions, editor_.callee_from(editor_.instruction()), &PtxFunction::name);
    if (callee == module.functions.end() || callee->heading.line != 0) return;
    for (std::size_t index = editor_.instruction(); editor_.flow().parts_at(index).name() == "st"; ++index) {
        const InstructionParts& argument = editor_.flow().parts_at(index);
        for (const std::string_view each : elements_of(argument.operands.back()))
            check_use(each, parts_of_opcode(argument.opcode).back(), "");
    }
}

std::optional<FloatValue> LoggedLoadMonitors::converted_value() const {
    const InstructionParts& parts = editor_.parts();
    const std::optional<FloatOperation>& operation = editor_.flow().operation_at(editor_.instruction());
    if (operation && operation->kind == FloatOperation::Kind::passes && is_one_of(parts.name(), {"cvt", "neg", "abs"}))
        return operation->operands.back();
    if (parts.opcode == "mov.b32" && parts.operands[1].starts_with("{0,"))
        return FloatValue{std::string(elements_of(parts.operands[1]).back()), {FloatFormat::Scalar::bfloat}};
    return std::nullopt;
}

void LoggedLoadMonitors::check_operands() {
    const InstructionParts& parts = editor_.parts();
    if (parts.name() == "shfl") check_use(parts.operands[1], "b32", editor_.guard());
    const std::string_view type = parts_of_opcode(parts.opcode).back();
    const bool gives_no_float = !editor_.flow().operation_at(editor_.instruction());
    const bool hides_nan = clamps(parts) || (parts.name() == "cvt" && gives_no_float) ||
                           is_one_of(parts.name(), {"setp", "set", "testp", "min", "max", "copysign", "tanh"});
    if (!hides_nan || !FloatFormat::named(type)) return;
    // A comparison may have a predicate as its third operand.
    const std::size_t count = parts.name() == "fma" ? 3 : std::min<std::size_t>(parts.operands.size() - 1, 2);
    for (const std::string_view operand : std::span(parts.operands).subspan(1, count))
        check_use(operand, type, editor_.guard());
}

void LoggedLoadMonitors::check_store() {
    for (const MemoryAccess& store : memory_accesses_of(editor_.parts())) {
        const auto may_be_loaded = [this](std::string_view name) { return editor_.flow().may_be_copy_of_load(name); };
        if (store.kind == MemoryAccess::Kind::read || std::ranges::none_of(store.data, may_be_loaded)) continue;
        PtxWriter& writer = editor_.writer();
        const std::string address = generic_address_of(store, editor_.module(), writer);
        const std::string is_wanted = writer.both(editor_.guard(), is_outside_stack(writer, address));
        for (const std::string_view each : store.data) check_use(each, store.type, is_wanted);
    }
}

void LoggedLoadMonitors::before_instruction() {
    converted_.reset();
    if (editor_.function().heading.line == 0) return;
    converted_ = converted_value();
    if (converted_) converted_->text = editor_.hold(converted_->text, converted_->format.bits());
    if (editor_.opens_call()) check_arguments();
    check_operands();
    check_store();
    editor_.raise_early();
}

void LoggedLoadMonitors::after_instruction() {
    if (!converted_ || converted_->is_literal() || !editor_.flow().may_be_copy_of_load(converted_->text)) return;
    PtxWriter& writer = editor_.writer();
    const std::optional<FloatOperation>& operation = editor_.flow().operation_at(editor_.instruction());
    const FloatValue result = operation ? operation->results[0] : FloatValue{std::string(editor_.parts().operands[0])};
    const Bits bits{result.text, result.format.bits(), result.format};
    const FloatValue source = *converted_;
    editor_.run_if(writer.both(editor_.guard(), may_be_nan(bits)), [&] {
        const std::vector<Piece> pieces = pieces_of(bits);
        for (std::size_t part = pieces.size(); part-- > 0;) {
            // The address that is found is the number's start already, as a size of 2 says.
            call(writer, log_conversion_function,
                 {sought_nan_of(source, part, "0"),
                  describe(pieces[part], sought_nan::is_float | as_sought_size(2), "0")});
        }
    });
}

}  // namespace gpudap::backend::probes
