#include "backend/generated_names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/words.hpp"
#include "mi/text.hpp"

namespace gpudap::backend {
namespace {

/// Each part of a mangled name has its length before it. This reads them up to the template arguments.
std::string outline_of_mangled(std::string_view name) {
    std::string_view rest = name.substr(std::min(name.find_first_not_of("_ZNK"), name.size()));
    std::string outline;
    while (true) {
        const std::size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
        const std::optional<std::size_t> length = mi::to_number<std::size_t>(rest.substr(0, digits));
        if (!length || *length > rest.size() - digits) break;
        outline.append(outline.empty() ? "" : "::").append(rest.substr(digits, *length));
        rest.remove_prefix(digits + *length);
    }
    return outline.empty() || !rest.starts_with('I') ? std::string(name) : outline + "<...>";
}

std::optional<std::string> demangled(const std::string& mangled) {
    const std::unique_ptr<char, decltype(&std::free)> name(
        abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), &std::free);
    return name ? std::optional<std::string>(name.get()) : std::nullopt;
}

}  // namespace

std::string readable_variable_name(const std::string& symbol) {
    return symbol.starts_with("_Z") ? demangled(symbol).value_or(symbol) : symbol;
}

std::optional<std::string> base_class_behind(std::string_view member) {
    constexpr std::string_view prefix = "__b_";
    if (!member.starts_with(prefix)) return std::nullopt;
    const std::string mangled(member.substr(prefix.size()));
    if (mangled.find_first_of("NSZ123456789") != 0) return std::nullopt;
    return demangled(mangled).value_or(outline_of_mangled(mangled));
}

std::string whole_function_name(std::string_view function) {
    // A function that shares its caller's section is named "$CALLER$FUNCTION".
    if (function.starts_with('$') && !function.ends_with('$')) function.remove_prefix(function.rfind('$') + 1);
    // The debugger spells that as "FUNCTION [clone CALLER]".
    std::string name(function.substr(0, function.find(" [clone ")));
    if (function.starts_with("_Z")) name = demangled(name).value_or(outline_of_mangled(function));
    const std::size_t end_of_scope = name.find("::");
    if (name.starts_with("_INTERNAL_") && end_of_scope != std::string::npos) name.erase(0, end_of_scope + 2);
    return name;
}

bool is_generated_local(std::string_view name) {
    const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    const bool is_numbered = stem.size() < name.size();
    return (is_numbered && is_one_of(stem, {"__range", "__begin", "__end", "__cuda_", "__T"})) ||
           is_one_of(name, {"__for_range", "__for_begin", "__for_end", "__closure", "__func__", "__FUNCTION__",
                            "__PRETTY_FUNCTION__"});
}

}  // namespace gpudap::backend
