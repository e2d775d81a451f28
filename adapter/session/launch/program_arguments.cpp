#include "session/launch/program_arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string_view>

#include "base/words.hpp"
#include "json/field.hpp"
#include "mi/text.hpp"
#include "session/launch/shell_words.hpp"

namespace gpudap::session {
namespace {

using debugger::ProgramArgument;

bool starts_with_letter(std::string_view text) {
    return !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) != 0;
}

bool is_stream(std::string_view word) {
    return word == "-" || mi::to_number<unsigned>(word).has_value();
}

/// Markup and comparisons, such as `<b>` and `>=5`, start as a redirection does.
bool could_name_a_file(std::string_view text) {
    return !text.starts_with('=') && text.find_first_of("<>|&;*?\"'\n") == std::string_view::npos &&
           std::ranges::any_of(text, [](unsigned char c) { return std::isalpha(c) != 0; });
}

/// Whether the text has a folder or an extension, and is no sentence.
bool is_plainly_a_path(std::string_view text) {
    if (!could_name_a_file(text)) return false;
    if (text.starts_with('/') || text.starts_with("./") || text.starts_with("../")) return true;
    const std::size_t dot = text.rfind('.');
    const bool has_extension = dot != std::string_view::npos && starts_with_letter(text.substr(dot + 1));
    return text.find(' ') == std::string_view::npos && (has_extension || text.find('/') != std::string_view::npos);
}

}  // namespace

std::vector<ProgramArgument> find_redirections(const std::vector<std::string>& items,
                                               std::vector<std::string>& warnings) {
    std::vector<ProgramArgument> words;
    for (const std::string& item : items) {
        const std::string sign(leading_operator(item));
        const std::string rest(mi::trim(std::string_view(item).substr(sign.size())));
        const bool takes_file = is_one_of(sign, {"<", "0<", ">", "1>", "2>", ">>", "1>>", "2>>", "&>", "&>>"});
        const bool joins_streams = is_one_of(item, {"2>&1", "1>&2", ">&2"});
        // With no file after it, an item such as `>>` can only be meant for the program.
        const bool is_lone =
            takes_file && item == sign && (&item != &items.back() || is_one_of(item, {"<", ">", "2>"}));
        if (is_lone) {
            words.push_back({sign, true});
        } else if (joins_streams || (takes_file && is_plainly_a_path(rest))) {
            words.push_back({sign, true});
            words.push_back({rest});
        } else {
            words.push_back({item});
            if (takes_file && could_name_a_file(rest) && rest.find(' ') == std::string::npos) {
                warnings.push_back(
                    fmt::format(R"("{}" in 'args' goes to the program as it is. To redirect, write "{}", "{}".)", item,
                                sign, rest));
            }
        }
    }
    return words;
}

std::vector<ProgramArgument> settle_redirections(const std::vector<ProgramArgument>& words, const std::string& key) {
    std::vector<ProgramArgument> settled;
    for (auto word = words.begin(); word != words.end(); ++word) {
        if (!word->is_redirection) {
            settled.push_back(*word);
            continue;
        }
        const std::string& sign = word->text;
        const auto refuse = [&](std::string_view fault) {
            throw json::InvalidField(fmt::format(
                "'{}' has '{}', {}. To pass that to the program, give the arguments as one string, and quote it there.",
                key, sign, fault));
        };
        if (sign.ends_with("<<")) refuse("but input can only come from a file, with '<'");
        ++word;
        if (word == words.end() || word->is_redirection) refuse("with no file name after it");

        if (sign.ends_with('&') && is_stream(word->text)) {
            settled.push_back({sign + word->text, true});
        } else if (is_one_of(sign, {"&>", "&>>", ">&"})) {
            // These are bash's own. Another shell would put the program in the background.
            settled.insert(settled.end(), {{sign == "&>>" ? ">>" : ">", true}, *word, {"2>&1", true}});
        } else if (sign.ends_with('&')) {
            refuse("with no stream's number after it, as in 2>&1");
        } else {
            settled.insert(settled.end(), {{sign, true}, *word});
        }
    }
    return settled;
}

}  // namespace gpudap::session
