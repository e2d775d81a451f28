#include "gpu/search/thread_reads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "debugger/values/containers/container_access.hpp"
#include "debugger/values/corrections/inherited_members.hpp"
#include "debugger/values/suffix.hpp"
#include "expr/effects.hpp"
#include "expr/names.hpp"
#include "gpu/threads/geometry.hpp"
#include "gpu/threads/thread_facts.hpp"
#include "mi/commands.hpp"

namespace gpudap::gpu {
namespace {

std::optional<Wide> integer_in(const link::Reply& reply) {
    return whole_number_in(reply.record.results["value"].text());
}

/// This tells whether every view of ours would show the debugger's own text unchanged.
bool is_plain_value(const std::string& text) {
    return (!text.empty() && text.find_first_not_of("0123456789+-.e") == std::string::npos) || text == "true" ||
           text == "false";
}

}  // namespace

std::optional<Wide> whole_number_in(const std::string& text) {
    const std::string word = text.substr(0, text.find(' '));
    if (const auto number = mi::to_number<std::int64_t>(word)) return *number;
    if (const auto number = mi::to_number<std::uint64_t>(word, word.starts_with("0x") ? 16 : 10)) return *number;
    return std::nullopt;
}

Task<std::vector<std::vector<link::Reply>>> read_in_each(debugger::Debugger& debugger, backend::Kernel kernel,
                                                         Threads threads, std::vector<mi::Command> commands) {
    std::vector<std::vector<link::Reply>> replies;
    if (threads.empty()) co_return replies;
    std::vector<debugger::Selection::Visit> visits;
    for (const backend::GpuThread& thread : threads) {
        const bool is_near = !visits.empty() && share_a_warp(visits.back().thread, thread, kernel);
        visits.push_back({.thread = thread, .of_frame = commands});
        if (is_near) visits.back().lane = lane_of(thread.thread, kernel);
    }

    const debugger::Context style{.forbids_calls = true, .omits_arguments = true};
    std::vector<debugger::Selection::Visited> results = co_await debugger.selection().visit(std::move(visits), style);
    for (std::size_t index = 0; index < results.size(); ++index) {
        if (!results[index].resident)
            throw Error(ErrorId::unsupported,
                        "The debugger lists " + describe_position(threads[index]) + ", but cannot select it.");
        replies.push_back(std::move(results[index].replies));
    }
    co_return replies;
}

Task<std::vector<debugger::TestResult>> test_each(debugger::Debugger& debugger, backend::Kernel kernel, Threads threads,
                                                  std::string condition) {
    std::vector<debugger::TestResult> results;
    if (threads.empty()) co_return results;
    const debugger::Context first{threads.front()};
    std::string refusal = co_await debugger.values().host_names().refusal_of(first, condition);
    debugger::Computable computable;
    try {
        if (refusal.empty()) computable = co_await debugger.values().for_many_threads(first, condition);
    } catch (const Error& error) {
        if (error.id() != ErrorId::unsupported) throw;
        refusal = error.what();
    }
    if (!refusal.empty()) co_return std::vector(threads.size(), debugger::failed_test(condition, refusal));
    std::vector<mi::Command> test{mi::commands::evaluate(debugger::as_boolean(computable.text))};
    std::vector<std::vector<link::Reply>> replies = co_await read_in_each(debugger, kernel, threads, test);
    // A thread that does not get past an `&&` meets no error, so any thread's may be the first.
    const auto failed = std::ranges::find_if(replies, [](const auto& reply) { return reply.front().failed(); });
    const std::string error = failed == replies.end() ? "" : failed->front().record.error_message();
    const std::optional<std::string> inherited =
        co_await debugger::reach_into_bases(debugger.selection(), first, condition, error);
    if (inherited) {
        const debugger::Computable reached = co_await debugger.values().for_many_threads(first, *inherited);
        test.front() = mi::commands::evaluate(debugger::as_boolean(reached.text));
        replies = co_await read_in_each(debugger, kernel, threads, test);
    }
    results.reserve(replies.size());
    for (const std::vector<link::Reply>& reply : replies)
        results.push_back(debugger::read_test(condition, reply.front()));
    co_return results;
}

Task<std::vector<std::optional<IntegerType>>> read_types(debugger::Debugger& debugger, backend::GpuThread thread,
                                                         std::vector<std::string> names) {
    // Arithmetic sees through typedefs and references, promotes, and fails on a pointer. A float keeps its half.
    std::vector<mi::Command> commands;
    commands.reserve(names.size());
    for (const std::string& name : names) {
        commands.push_back(mi::commands::evaluate(
            fmt::format("(({0} * 0 + 1) / 2 == 0) * (int)sizeof({0} * 0) * ({0} * 0 - 1 < 0 ? -1 : 1)", name)));
    }
    const debugger::Context context{.thread = thread, .forbids_calls = true};
    const std::vector<link::Reply> replies = co_await debugger.selection().read(context, std::move(commands));
    std::vector<std::optional<IntegerType>> types;
    for (const link::Reply& reply : replies) {
        const Wide signed_size = integer_in(reply).value_or(0);
        const Wide size = signed_size < 0 ? -signed_size : signed_size;
        const std::string refusal = co_await debugger.values().host_names().refusal_of(context, names[types.size()]);
        types.emplace_back();
        if (refusal.empty() && (size == 4 || size == 8)) types.back() = IntegerType{signed_size < 0, size == 8};
    }
    co_return types;
}

// Numbers come from one batch. Anything else is read again, the slow way that knows device memory and vector types.
Task<std::string> fill_in_each(debugger::Debugger& debugger, backend::Kernel kernel, Threads threads,
                               std::vector<debugger::LogPiece> message) {
    std::vector<std::size_t> batched;
    std::vector<mi::Command> commands;
    for (std::size_t index = 0; index < message.size(); ++index) {
        if (!message[index].is_expression || threads.empty() || debugger::may_have_suffix(message[index].text))
            continue;
        const debugger::Context first{threads.front()};
        const debugger::Computable computable =
            co_await debugger::spell_out_calls(debugger.selection(), first, message[index].text);
        const std::string refusal = co_await debugger.values().host_names().refusal_of(first, message[index].text);
        const debugger::RegisterPairs::Layout layout =
            co_await debugger.values().register_pairs().layout_of(first, expr::names_in(message[index].text));
        if (computable.effects == expr::Effects::assigns_or_calls || !refusal.empty() || !layout.halved.empty())
            continue;
        batched.push_back(index);
        commands.push_back(mi::commands::evaluate(computable.text));
    }
    std::vector<std::vector<link::Reply>> replies(threads.size());
    if (!commands.empty()) replies = co_await read_in_each(debugger, kernel, threads, commands);
    std::string lines;
    for (std::size_t index = 0; index < threads.size(); ++index) {
        std::vector<debugger::LogPiece> pieces = message;
        for (std::size_t part = 0; part < batched.size(); ++part) {
            const std::string value = replies[index][part].record.results["value"].text();
            if (is_plain_value(value)) pieces[batched[part]] = {value};
        }
        const debugger::Context context{threads[index]};
        lines += co_await debugger.hits().fill_in(std::move(pieces), context);
    }
    co_return lines;
}

}  // namespace gpudap::gpu
