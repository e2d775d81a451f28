#include "backend/cuda/probes/monitors/function_text.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

namespace gpudap::backend::probes {

void FunctionText::define(std::initializer_list<std::pair<const char*, std::size_t>> numbers) {
    for (const auto& [name, number] : numbers) parts_[name] = std::to_string(number);
}

std::string FunctionText::expand(std::string_view part) const {
    fmt::dynamic_format_arg_store<fmt::format_context> names;
    for (const auto& [name, text] : parts_) names.push_back(fmt::arg(name.c_str(), text));
    return fmt::vformat(part, names);
}

}  // namespace gpudap::backend::probes
