#pragma once

#include <string_view>

namespace gpudap::backend {

/// Empty if the label is missing, and the whole rest if the ending is.
inline std::string_view text_between(std::string_view text, std::string_view label, std::string_view ending) {
    const std::size_t found = text.find(label);
    if (found == std::string_view::npos) return {};
    text.remove_prefix(found + label.size());
    return text.substr(0, text.find(ending));
}

}  // namespace gpudap::backend
