#include "backend/built_ins.hpp"

#include <fmt/format.h>

#include <array>
#include <map>
#include <vector>

#include "backend/labelled_text.hpp"
#include "base/words.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"
#include "mi/commands.hpp"
#include "mi/text.hpp"

namespace gpudap::backend {

std::string with_built_ins(std::string_view expression, const GpuThread& thread, const Kernel& kernel) {
    const std::map<std::string_view, Dim3> values{{"threadIdx", thread.thread},
                                                  {"blockIdx", thread.block},
                                                  {"blockDim", kernel.block_dim},
                                                  {"gridDim", kernel.grid_dim}};
    if (const auto whole = values.find(mi::trim(expression)); whole != values.end())
        return fmt::format("{{{}u, {}u, {}u}}", whole->second.x, whole->second.y, whole->second.z);
    std::vector<expr::Replacement> replacements;
    for (const expr::MemberOfName& use : expr::members_of_names(expr::parse(expression))) {
        const auto found = values.find(use.name.in(expression));
        const std::string_view axis = use.member.in(expression);
        if (found == values.end() || !is_one_of(axis, {"x", "y", "z"})) continue;
        const std::array components{found->second.x, found->second.y, found->second.z};
        replacements.push_back({{use.name.begin, use.member.end}, fmt::format("{}u", components.at(axis[0] - 'x'))});
    }
    return expr::substitute(expression, replacements);
}

mi::Command with_built_ins(mi::Command command, const GpuThread& thread, const Kernel& kernel) {
    if (!mentions_any(command.text(), {"Idx", "Dim"})) return command;
    using Maker = mi::Command (*)(std::string_view);
    for (const Maker make : {mi::commands::evaluate, mi::commands::create_varobj, mi::commands::console}) {
        std::string opening = make("x").text();
        opening.erase(opening.rfind(' ') + 1);
        if (!command.text().starts_with(opening)) continue;
        std::size_t position = opening.size();
        const std::string text = mi::unquote(command.text(), position).value_or(command.text().substr(opening.size()));
        // A breakpoint's condition is not about this thread.
        const bool reads = make != mi::commands::console || text.starts_with('p') || text.starts_with("output ") ||
                           text.starts_with("x");
        if (reads) return make(with_built_ins(text, thread, kernel));
    }
    return command;
}

}  // namespace gpudap::backend
