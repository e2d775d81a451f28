#include "gpu/search/tester.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "expr/names.hpp"
#include "expr/parser.hpp"
#include "mi/commands.hpp"

namespace gpudap::gpu {
namespace {

constexpr std::size_t fewest_threads_worth_rewriting = 64;

}  // namespace

Task<std::string> Tester::by_register(std::string name, Threads sampled) {
    const debugger::Context context{.thread = sampled.front(), .forbids_calls = true};
    const link::Reply refusal = co_await debugger_.selection().read(context, mi::commands::evaluate("&" + name));
    const std::string words = refusal.record.error_message();
    const std::size_t found = words.find("is in register $");
    if (found == std::string::npos) co_return name;
    const std::vector<std::string> names{name};
    const std::vector<std::optional<IntegerType>> types = co_await read_types(debugger_, sampled.front(), names);
    const std::optional<IntegerType> type = types.front();
    if (!type) co_return name;

    // A narrower type, or a wider one, does not fill exactly one register.
    const std::string form =
        fmt::format("(({}){})", type->is_signed ? "int" : "unsigned", mi::trim(words.substr(words.find('$', found))));
    const std::vector<debugger::TestResult> results =
        co_await test_each(debugger_, kernel_, sampled, fmt::format("sizeof({0}) == 4 && {0} == {1}", name, form));
    const bool agrees = std::ranges::all_of(
        results, [](const debugger::TestResult& each) { return each.is_met && each.failure.empty(); });
    co_return agrees ? form : name;
}

Task<std::string> Tester::rewrite(Threads sampled) {
    const std::vector<expr::Span> names = expr::free_names(expr::parse(condition_));
    std::vector<expr::Replacement> replacements;
    for (const expr::Span name : names) {
        std::string form = co_await by_register(std::string(name.in(condition_)), sampled);
        replacements.push_back({name, std::move(form)});
    }
    co_return expr::substitute(condition_, replacements);
}

Task<std::vector<debugger::TestResult>> Tester::test(Threads threads) {
    if (!halved_ && !threads.empty()) {
        const debugger::Context first{threads.front()};
        const debugger::RegisterPairs::Layout layout =
            co_await debugger_.values().register_pairs().layout_of(first, expr::names_in(condition_));
        halved_ = layout.halved;
    }
    if (halved_ && !halved_->empty())
        co_return std::vector(
            threads.size(),
            debugger::failed_test(condition_, fmt::format("'{}' has been optimized out here.", halved_->front())));
    if (!quick_form_ && threads.size() >= fewest_threads_worth_rewriting) {
        const Threads sampled{threads.front(), threads[threads.size() / 3], threads.back()};
        quick_form_ = co_await rewrite(sampled);
    }
    const std::string quick = quick_form_.value_or(condition_);
    std::vector<debugger::TestResult> results = co_await test_each(debugger_, kernel_, threads, quick);
    if (quick == condition_) co_return results;

    Threads left;
    for (std::size_t index = 0; index < threads.size(); ++index) {
        if (results[index].is_met) left.push_back(threads[index]);
    }
    const std::vector<debugger::TestResult> confirmed = co_await test_each(debugger_, kernel_, left, condition_);
    auto next = confirmed.begin();
    for (debugger::TestResult& result : results) {
        if (result.is_met) result = *next++;
    }
    co_return results;
}

}  // namespace gpudap::gpu
