#include "recording/version_1.hpp"

#include <set>
#include <string_view>

#include "mi/commands.hpp"
#include "mi/parser.hpp"

namespace gpudap::recording {
namespace {

constexpr std::string_view typed_listing = "-stack-list-variables --simple-values";
constexpr std::string_view printed_listing = "-stack-list-variables --all-values";

/// No real command has this token, and each inserted one is answered at once.
constexpr mi::Token inserted_token = 0;

/// Gives the result of evaluating a variable, from a listing's text. The two word errors and references differently.
std::string evaluation_of(std::string_view listed) {
    constexpr std::string_view error_opening = "<error reading variable: ";
    if (listed.starts_with(error_opening) && listed.ends_with('>'))
        return "^error,msg=" + mi::quote(listed.substr(error_opening.size(), listed.size() - error_opening.size() - 1));
    return "^done,value=" + mi::quote(listed.starts_with('@') ? listed.substr(0, listed.find(':')) : listed);
}

}  // namespace

std::vector<Entry> Version1Migration::entries_after(const Entry& entry) {
    if (entry.kind == Entry::Kind::command && entry.subject.starts_with("device ") &&
        (entry.text == typed_listing || entry.text == printed_listing))
        listings_[entry.token] = entry;
    if (entry.kind != Entry::Kind::mi || listings_.empty()) return {};

    const mi::Record record = mi::parse_line(entry.text);
    const auto* const result = std::get_if<mi::ResultRecord>(&record);
    if (result == nullptr || !result->token) return {};
    const auto listing = listings_.extract(*result->token);
    if (!listing) return {};
    std::vector<mi::Variable> listed = mi::read_variables(result->results);
    if (listing.mapped().text == typed_listing) {
        typed_ = std::move(listed);
        return {};
    }

    std::vector<Entry> inserted;
    std::set<std::string> seen;
    for (std::size_t index = 0; index < typed_.size(); ++index) {
        const mi::Variable& local = typed_[index];
        const bool is_innermost = seen.insert(local.name).second;
        if (local.value || !is_innermost || local.name.find('\0') != std::string::npos) continue;
        const std::string answer = listed.size() == typed_.size() ? evaluation_of(listed[index].value.value_or(""))
                                                                  : "^error,msg=" + mi::quote(result->error_message());
        inserted.push_back({Entry::Kind::command, mi::commands::evaluate(local.name).text(), listing.mapped().subject,
                            link::Effect::read, inserted_token, entry.time});
        inserted.push_back(
            {.kind = Entry::Kind::mi, .text = std::to_string(inserted_token) + answer, .time = entry.time});
    }
    return inserted;
}

}  // namespace gpudap::recording
