#include "backend/short_names.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "backend/generated_names.hpp"
#include "base/words.hpp"
#include "mi/text.hpp"

namespace gpudap::backend {
namespace {

constexpr int most_template_levels = 8;

bool is_name_letter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// Libraries put their version and the build's architectures into an inline namespace.
bool is_generated_scope(std::string_view word) {
    const auto is_numbered = [word](std::string_view prefix) {
        return word.starts_with(prefix) && word.size() > prefix.size() &&
               std::isdigit(static_cast<unsigned char>(word[prefix.size()])) != 0;
    };
    return word.starts_with("_INTERNAL_") || word.starts_with("_GLOBAL__N") ||
           std::ranges::any_of(std::initializer_list<std::string_view>{"CUB_", "THRUST_", "_V_", "__", "__v", "__cxx"},
                               is_numbered);
}

/// This takes one word, or else one character. An operator's sign belongs to its word, since it is no bracket.
std::string_view first_token(std::string_view text) {
    constexpr std::string_view anonymous = "(anonymous namespace)";
    if (text.starts_with(anonymous)) return anonymous;
    if (text.starts_with("[abi:")) return text.substr(0, text.find(']') + 1 == 0 ? text.size() : text.find(']') + 1);
    const auto size = static_cast<std::size_t>(std::ranges::find_if_not(text, is_name_letter) - text.begin());
    if (text.substr(0, size) != "operator") return text.substr(0, std::max<std::size_t>(size, 1));
    for (const std::string_view sign :
         {"()", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">", " "}) {
        if (text.substr(size).starts_with(sign)) return text.substr(0, size + sign.size());
    }
    return text.substr(0, size);
}

/// This keeps so many levels of template arguments.
std::string shortened(std::string_view function, int levels) {
    const std::string whole = whole_function_name(function);
    std::string name;
    int angles = 0;
    int parentheses = 0;
    for (std::string_view rest = whole; !rest.empty();) {
        const std::string_view token = first_token(rest);
        rest.remove_prefix(token.size());
        if (rest.starts_with("::") && (is_generated_scope(token) || token.starts_with("(anonymous"))) {
            rest.remove_prefix(2);
            continue;
        }
        parentheses += static_cast<int>(token == "(");
        angles += static_cast<int>(token == "<" && parentheses == 0);
        const bool is_qualifier = angles == 0 && is_one_of(token, {"const", "volatile", "&"});
        if (angles <= levels && parentheses == 0 && !is_qualifier && !token.starts_with("[abi:")) {
            // What comes before a space is the return type.
            const bool starts_anew = angles == 0 && name.ends_with(' ') && !name.ends_with("operator ");
            if (starts_anew && is_name_letter(token[0])) name.clear();
            if (starts_anew && token == ":") name.pop_back();
            name += token;
        }
        angles -= static_cast<int>(token == ">" && parentheses == 0 && angles > 0);
        parentheses -= static_cast<int>(token == ")" && parentheses > 0);
    }
    return mi::trim(name).empty() ? whole : std::string(mi::trim(name));
}

}  // namespace

std::string short_function_name(std::string_view function) {
    return shortened(function, 0);
}

std::vector<std::string> distinct_short_names(const std::vector<std::string>& functions) {
    std::map<std::string, std::string> chosen;
    std::set<std::string> open(functions.begin(), functions.end());
    for (int levels = 0; levels <= most_template_levels && !open.empty(); ++levels) {
        std::multimap<std::string, std::string> by_short_name;
        for (const std::string& function : open) by_short_name.emplace(shortened(function, levels), function);
        for (const auto& [name, function] : by_short_name) {
            if (by_short_name.count(name) > 1) continue;
            chosen[function] = name;
            open.erase(function);
        }
    }
    std::vector<std::string> names;
    names.reserve(functions.size());
    for (const std::string& function : functions)
        names.push_back(open.contains(function) ? whole_function_name(function) : chosen[function]);
    return names;
}

std::string fitted_name(std::string name, std::size_t width) {
    for (std::size_t scope = name.find("::"); name.size() > width && scope < name.find('<'); scope = name.find("::"))
        name.erase(0, scope + 2);
    if (name.size() > width) name.replace(width - 3, std::string::npos, "...");
    return name;
}

std::vector<std::string> parameter_types(const std::string& symbol) {
    const std::string whole = symbol.starts_with("_Z") ? whole_function_name(symbol) : "";
    std::vector<std::string> types;
    if (!whole.ends_with(')')) return types;
    int depth = 0;
    for (std::size_t at = whole.size(), end = at - 1; at-- > 0;) {
        depth += static_cast<int>(whole[at] == ')' || whole[at] == '>');
        depth -= static_cast<int>(whole[at] == '(' || whole[at] == '<');
        if (depth > 1 || (depth == 1 && whole[at] != ',')) continue;
        if (at + 1 < end) types.emplace(types.begin(), mi::trim(whole.substr(at + 1, end - at - 1)));
        if (depth <= 0) break;
        end = at;
    }
    return types;
}

}  // namespace gpudap::backend
