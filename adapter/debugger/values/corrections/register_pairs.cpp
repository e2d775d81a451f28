#include "debugger/values/corrections/register_pairs.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <utility>

#include "base/error.hpp"
#include "debugger/values/references.hpp"
#include "debugger/values/value_text.hpp"
#include "expr/names.hpp"
#include "mi/commands.hpp"
#include "mi/text.hpp"

namespace gpudap::debugger {
namespace {

std::string typed_value(const RegisterPairs::Pair& pair, std::uint64_t bits) {
    if (pair.is_reference) return fmt::format("*(__typeof__(&{})){:#x}", pair.name, bits);
    // A cast to an array keeps the bits.
    if (pair.is_real) return fmt::format("(__typeof__({}))((double[1]){:#x}UL)[0]", pair.name, bits);
    return fmt::format("(__typeof__({})){:#x}UL", pair.name, bits);
}

}  // namespace

Task<RegisterPairs::Layout> RegisterPairs::layout_of(Context context, std::vector<std::string> names) {
    Layout layout;
    if (context.gpu_thread() == nullptr || !storage_.misreads_register_pairs() || names.empty()) co_return layout;
    // The debugger says which registers a variable is in when it refuses to give its address.
    std::vector<mi::Command> questions;
    for (const std::string& name : names) {
        questions.push_back(mi::commands::evaluate("&" + name));
        questions.push_back(mi::commands::evaluate(fmt::format("sizeof({})", name)));
    }
    const std::vector<link::Reply> replies = co_await selection_.read(context, std::move(questions));
    const auto add = [&](Pair pair) {
        if (pair.registers.size() == 1) layout.halved.push_back(pair.name);
        if (pair.registers.size() == 2 && context.frame > 0) layout.pairs.push_back(std::move(pair));
    };
    std::vector<std::string> with_address;
    for (std::size_t index = 0; index < names.size(); ++index) {
        const link::Reply& address = replies[2 * index];
        const std::vector<std::uint64_t> size = numbers_in(replies[(2 * index) + 1].record.results["value"].text());
        if (address.failed() && size == std::vector<std::uint64_t>{8})
            add({names[index], storage_.registers_named_in(address.record.error_message())});
        if (!address.failed()) with_address.push_back(names[index]);
    }
    const Context plain{.thread = context.thread, .frame = context.frame, .forbids_calls = true};
    const std::vector<Pair> references = co_await references_among(plain, std::move(with_address));
    for (const Pair& reference : references) add(reference);
    if (!layout.pairs.empty()) co_await mark_reals(plain, layout.pairs);
    co_return layout;
}

// A reference has the address of what it refers to, so only a trace of the debugger's reads names its registers.
Task<std::vector<RegisterPairs::Pair>> RegisterPairs::references_among(Context context,
                                                                       std::vector<std::string> names) {
    std::vector<Pair> references;
    if (names.empty()) co_return references;
    std::vector<std::string> questions;
    questions.reserve(names.size());
    for (const std::string& name : names) questions.push_back("whatis " + name);
    const std::vector<link::Reply> types = co_await selection_.read_console(context, questions);
    for (std::size_t index = 0; index < names.size(); ++index) {
        const std::string_view type = mi::trim(types[index].console);
        if (referred_type(type, storage_) == type) continue;
        const std::vector<std::string> trace{storage_.command_that_names_registers(names[index])};
        const std::vector<link::Reply> traced = co_await selection_.read_console(context, trace);
        references.push_back({names[index], storage_.registers_named_in(traced.front().console), true});
    }
    co_return references;
}

// The type's name may be a template's parameter, but only a real number keeps a half.
Task<> RegisterPairs::mark_reals(Context context, std::vector<Pair>& pairs) {
    std::vector<std::string> questions;
    questions.reserve(pairs.size());
    for (const Pair& pair : pairs) questions.push_back(fmt::format("output (int)((__typeof__({}))0.5 * 2)", pair.name));
    const std::vector<link::Reply> replies = co_await selection_.read_console(context, questions);
    for (std::size_t index = 0; index < pairs.size(); ++index)
        pairs[index].is_real = mi::trim(replies[index].console) == "1";
}

Task<std::map<std::string, std::string>> RegisterPairs::true_values(Context context, std::vector<Pair> pairs) {
    std::map<std::string, std::string> values;
    if (pairs.empty()) co_return values;
    std::vector<mi::Command> reads;
    reads.reserve(pairs.size());
    for (const Pair& pair : pairs)
        reads.push_back(mi::commands::evaluate(
            fmt::format("(unsigned long){} << 32 | (unsigned){}", pair.registers[1], pair.registers[0])));
    Context frame{.thread = context.thread, .reader = Reader::adapter};
    const std::vector<link::Reply> present = co_await selection_.read(frame, reads);
    frame.frame = context.frame;
    const std::vector<link::Reply> saved = co_await selection_.read(frame, std::move(reads));
    for (std::size_t index = 0; index < pairs.size(); ++index) {
        const std::string text = saved[index].record.results["value"].text();
        const std::optional<std::uint64_t> bits = mi::to_number<std::uint64_t>(text);
        if (bits && text != present[index].record.results["value"].text())
            values[pairs[index].name] = typed_value(pairs[index], *bits);
    }
    co_return values;
}

Task<std::string> RegisterPairs::correct(Context context, std::string expression) {
    Layout layout = co_await layout_of(context, expr::names_in(expression));
    if (!layout.halved.empty())
        throw Error(ErrorId::debugger_refused, fmt::format("'{}' has been optimized out here.", layout.halved.front()));
    const std::map<std::string, std::string> values = co_await true_values(context, std::move(layout.pairs));
    co_return values.empty() ? expression : expr::with_names_replaced(expression, values);
}

}  // namespace gpudap::debugger
