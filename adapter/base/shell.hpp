#pragma once

#include <string>
#include <string_view>

namespace gpudap {

/// Gives `text` as one word of a POSIX shell, in which nothing is expanded.
inline std::string shell_quote(std::string_view text) {
    std::string quoted = "'";
    for (const char c : text) quoted += c == '\'' ? std::string_view(R"('\'')") : std::string_view(&c, 1);
    return quoted + "'";
}

}  // namespace gpudap
