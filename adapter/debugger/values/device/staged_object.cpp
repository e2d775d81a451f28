#include "debugger/values/device/staged_object.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "expr/lexer.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger::staged {
namespace {

constexpr std::string_view pointer_prefix = "$gpu_dap_at_";
constexpr std::string_view load_opening = "{($gpu_dap_copy";

/// The debugger works out some operands' types without running them, so each object has a copy of its own.
std::string copy_variable_for(std::string_view place) {
    const bool is_whole = place.starts_with("(*") && place.find(')') == place.size() - 1;
    if (!is_whole) return "$gpu_dap_copy";
    place.remove_prefix(2 + pointer_prefix.size());
    return fmt::format("$gpu_dap_copy_{}", place.substr(0, place.size() - 1));
}

}  // namespace

Object object(std::string_view expression, std::string_view type, std::uint64_t address) {
    // A recording finds an answer by its command, so the name may not depend on what was read before.
    std::string pointer = fmt::format("{}{:x}_", pointer_prefix, address);
    for (const unsigned char letter : type)
        pointer += std::isalnum(letter) != 0 ? fmt::format("{:c}", letter) : fmt::format("_{:x}", letter);
    const std::string place = "(*" + pointer + ")";
    return {place,
            {mi::commands::evaluate(fmt::format("{} = &({}), 0", pointer, expression)),
             mi::commands::evaluate(fmt::format("{} = {{{}}}, 0", copy_variable_for(place), place))}};
}

bool is_place(std::string_view expression) {
    const std::size_t start = std::min(expression.find_first_not_of("(&* "), expression.size());
    return expression.substr(start).starts_with(pointer_prefix);
}

std::string load(const backend::Memory& memory, std::string_view place) {
    return fmt::format("{{({0} = {{{1}}}, (unsigned char[]){0}[0] = (unsigned char[]){2}, {0}[0])}}[0]",
                       copy_variable_for(place), place, memory.device_bytes_of(place));
}

std::optional<std::string> place_loaded_by(std::string_view expression) {
    if (!expression.starts_with(load_opening) || expression.substr(expr::size_of_group(expression)) != "[0]")
        return std::nullopt;
    const std::string_view braced = expression.substr(expression.find('{', 1));
    return std::string(braced.substr(1, expr::size_of_group(braced) - 2));
}

std::string store(const backend::Memory& memory, std::string_view place, std::size_t size, std::string_view members,
                  std::string_view value) {
    return fmt::format("$gpu_dap = {{{0}}}, $gpu_dap[0]{1} = {2}, {3} = {4}, $gpu_dap[0]{1}", load(memory, place),
                       members, value, memory.device_bytes_of(place), memory.as_device_bytes("$gpu_dap[0]", size));
}

}  // namespace gpudap::debugger::staged
