#include "debugger/values/register_pairs.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <utility>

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

Task<std::vector<std::string>> RegisterPairs::halved(Context context, std::vector<std::string> names) {
    std::vector<std::string> found;
    if (context.gpu_thread() == nullptr || !storage_.misreads_register_pairs() || names.empty()) co_return found;
    // The debugger says which registers a variable is in when it refuses to give its address.
    std::vector<mi::Command> questions;
    for (const std::string& name : names) {
        questions.push_back(mi::commands::evaluate("&" + name));
        questions.push_back(mi::commands::evaluate(fmt::format("sizeof({})", name)));
    }
    const std::vector<link::Reply> replies = co_await selection_.read(context, std::move(questions));
    for (std::size_t index = 0; index < names.size(); ++index) {
        const std::string refusal = replies[2 * index].record.error_message();
        const std::vector<std::uint64_t> size = numbers_in(replies[(2 * index) + 1].record.results["value"].text());
        if (refusal.find("is in register ") != std::string::npos && refusal.find('/') == std::string::npos &&
            size == std::vector<std::uint64_t>{8})
            found.push_back(names[index]);
    }
    co_return found;
}

Task<std::vector<RegisterPairs::Pair>> RegisterPairs::among(Context context, std::vector<std::string> names) {
    std::vector<Pair> pairs;
    if (context.gpu_thread() == nullptr || context.frame == 0 || !storage_.misreads_register_pairs() || names.empty())
        co_return pairs;
    const Context plain{.thread = context.thread, .frame = context.frame, .forbids_calls = true};
    std::vector<std::string> questions;
    for (const std::string& name : names) {
        questions.push_back("whatis " + name);
        questions.push_back(storage_.command_that_names_registers(name));
        // The type's name may be a template's parameter, but only a real number keeps a half.
        questions.push_back(fmt::format("output (int)((__typeof__({}))0.5 * 2)", name));
    }
    const std::vector<link::Reply> replies = co_await selection_.read_console(plain, questions);
    for (std::size_t index = 0; index < names.size(); ++index) {
        const std::string_view type = mi::trim(replies[3 * index].console);
        const link::Reply& place = replies[(3 * index) + 1];
        const bool is_reference = referred_type(type, storage_) != type;
        Pair pair{.name = names[index],
                  .registers = storage_.register_pair_in(is_reference ? place.console : place.record.error_message()),
                  .is_reference = is_reference,
                  .is_real = mi::trim(replies[(3 * index) + 2].console) == "1"};
        if (!pair.registers.empty()) pairs.push_back(std::move(pair));
    }
    co_return pairs;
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
    std::vector<Pair> pairs = co_await among(context, expr::names_in(expression));
    const std::map<std::string, std::string> values = co_await true_values(context, std::move(pairs));
    co_return values.empty() ? expression : expr::with_names_replaced(expression, values);
}

}  // namespace gpudap::debugger
