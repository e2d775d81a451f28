#include "debugger/values/local_listing.hpp"

#include <algorithm>
#include <cctype>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

bool is_identifier(const std::string& name) {
    return std::ranges::all_of(name, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
}

/// No question can reach a local that another hides, or whose name is no identifier. The result is then missing.
std::optional<std::vector<mi::Command>> questions_for_aggregates(const std::vector<mi::Variable>& typed) {
    std::vector<mi::Command> questions;
    std::set<std::string> seen;
    for (const mi::Variable& local : typed) {
        const bool is_innermost = seen.insert(local.name).second;
        if (local.value) continue;
        if (!is_innermost || !is_identifier(local.name)) return std::nullopt;
        questions.push_back(mi::commands::evaluate(local.name));
    }
    return questions;
}

/// A listing words an error or a reference differently, so any such answer makes the result empty.
std::vector<mi::Variable> with_aggregates(std::vector<mi::Variable> locals, const std::vector<link::Reply>& answers) {
    auto answer = answers.begin();
    for (mi::Variable& local : locals) {
        if (local.value) continue;
        local.value = (answer++)->record.results["value"].text();
        if (!local.value->starts_with('{')) return {};
    }
    return locals;
}

}  // namespace

Task<LocalListing> list_locals(Selection& selection, Context context) {
    std::vector<mi::Command> listings{mi::commands::list_variables(mi::commands::Values::simple),
                                      mi::commands::list_variables(mi::commands::Values::all)};
    const std::vector<link::Reply> replies = co_await selection.read(context, std::move(listings));
    co_return LocalListing{mi::read_variables(replies[0].require()), mi::read_variables(replies[1].record.results)};
}

Task<LocalListing> list_locals_sparingly(Selection& selection, Context context) {
    const link::Reply simple =
        co_await selection.read(context, mi::commands::list_variables(mi::commands::Values::simple));
    LocalListing listing{mi::read_variables(simple.require()), {}};
    if (std::optional<std::vector<mi::Command>> questions = questions_for_aggregates(listing.typed)) {
        const std::vector<link::Reply> answers = co_await selection.read(context, std::move(*questions));
        listing.printed = with_aggregates(listing.typed, answers);
    }
    if (listing.printed.size() != listing.typed.size()) {
        const link::Reply all =
            co_await selection.read(context, mi::commands::list_variables(mi::commands::Values::all));
        listing.printed = mi::read_variables(all.record.results);
    }
    co_return listing;
}

}  // namespace gpudap::debugger
