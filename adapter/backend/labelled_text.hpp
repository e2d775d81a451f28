#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace gpudap::backend {

/// Gives empty text if the label is missing, and the whole rest if the ending is.
inline std::string_view text_between(std::string_view text, std::string_view label, std::string_view ending) {
    const std::size_t found = text.find(label);
    if (found == std::string_view::npos) return {};
    text.remove_prefix(found + label.size());
    return text.substr(0, text.find(ending));
}

inline bool mentions_any(std::string_view text, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts,
                               [text](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

}  // namespace gpudap::backend
