#include "backend/rocm/built_ins.hpp"

#include <fmt/format.h>

#include <array>
#include <map>
#include <vector>

#include "base/words.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"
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

}  // namespace gpudap::backend
