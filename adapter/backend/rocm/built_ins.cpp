#include "backend/rocm/built_ins.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "mi/text.hpp"

namespace gpudap::backend {
namespace {

/// Of the name, the literal or the one other character that the text starts with.
std::size_t size_of_word(std::string_view text) {
    std::size_t size = 0;
    if (text[0] == '"' || text[0] == '\'') {
        for (size = 1; size < text.size() && text[size] != text[0];) size += text[size] == '\\' ? 2 : 1;
        return std::min(size + 1, text.size());
    }
    while (size < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[size])) != 0 || text[size] == '_' || text[size] == '$'))
        ++size;
    return std::max<std::size_t>(size, 1);
}

}  // namespace

std::string with_built_ins(std::string_view expression, const GpuThread& thread, const Kernel& kernel) {
    const std::map<std::string_view, Dim3> values{{"threadIdx", thread.thread},
                                                  {"blockIdx", thread.block},
                                                  {"blockDim", kernel.block_dim},
                                                  {"gridDim", kernel.grid_dim}};
    if (const auto whole = values.find(mi::trim(expression)); whole != values.end())
        return fmt::format("{{{}u, {}u, {}u}}", whole->second.x, whole->second.y, whole->second.z);
    std::string result;
    while (!expression.empty()) {
        const std::string_view word = expression.substr(0, size_of_word(expression));
        expression.remove_prefix(word.size());
        const auto found = values.find(word);
        const std::string_view before = mi::trim(result);
        const std::size_t dot = expression.find_first_not_of(' ');
        const bool is_own =
            found != values.end() && !before.ends_with('.') && !before.ends_with("->") && !before.ends_with("::");
        const std::size_t letter = is_own && dot != std::string_view::npos && expression[dot] == '.'
                                       ? expression.find_first_not_of(' ', dot + 1)
                                       : std::string_view::npos;
        const std::size_t axis = letter != std::string_view::npos && size_of_word(expression.substr(letter)) == 1
                                     ? std::string_view("xyz").find(expression[letter])
                                     : std::string_view::npos;
        if (axis == std::string_view::npos) {
            result += word;
        } else {
            result += fmt::format("{}u", std::array{found->second.x, found->second.y, found->second.z}.at(axis));
            expression.remove_prefix(letter + 1);
        }
    }
    return result;
}

}  // namespace gpudap::backend
