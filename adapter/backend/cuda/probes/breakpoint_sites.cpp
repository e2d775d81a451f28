#include "backend/cuda/probes/breakpoint_sites.hpp"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <string>

namespace gpudap::backend::probes {
namespace {

/// These are the instructions of the function at which another line starts.
std::vector<std::size_t> line_starts(const PtxModule& module, const PtxFunction& function) {
    std::vector<std::size_t> starts;
    for (std::size_t index = function.first; index < function.end; ++index) {
        if (starts.empty() || module.instructions[index].source != module.instructions[starts.back()].source)
            starts.push_back(index);
    }
    return starts;
}

std::size_t after_prologue(const PtxModule& module, std::size_t instruction) {
    if (!is_in_prologue(module, instruction)) return instruction;
    const std::vector<std::size_t> starts = line_starts(module, module.functions.at(module.function_at(instruction)));
    return starts.size() > 1 ? starts[1] : instruction;
}

bool names_file(const std::string& asked, const std::string& path) {
    const std::string ending = std::filesystem::path(asked).lexically_normal();
    const std::string whole = std::filesystem::path(path).lexically_normal();
    return whole == ending || (!ending.starts_with('/') && whole.ends_with("/" + ending));
}

/// The debugger knows of no block that declares nothing.
const void* innermost_block(const DebugInfo& debug_info, std::size_t instruction) {
    const auto is_declaration = [](Dwarf_Die die) { return dwarf_tag(&die) == DW_TAG_variable; };
    for (Dwarf_Die scope : debug_info.scopes_at(instruction)) {
        if (dwarf_tag(&scope) != DW_TAG_lexical_block || std::ranges::any_of(children_of(scope), is_declaration))
            return scope.addr;
    }
    return nullptr;
}

/// A line that has no code slides to the next that has. Between functions, that one may be the host's.
std::vector<std::size_t> starts_of_line(const PtxModule& module, const mi::SourceLine& asked) {
    std::set<int> files;
    for (const auto& [number, path] : module.files) {
        if (names_file(asked.file, path)) files.insert(number);
    }
    std::map<int, std::vector<std::size_t>> starts;
    bool is_in_function = false;
    for (const PtxFunction& function : module.functions) {
        const bool starts_earlier = files.contains(function.heading.file) && function.heading.line <= asked.line;
        for (const std::size_t index : line_starts(module, function)) {
            const auto [file, line] = module.instructions[index].source;
            if (!files.contains(file) || line < asked.line) continue;
            starts[line].push_back(index);
            is_in_function = is_in_function || starts_earlier || line == asked.line;
        }
    }
    return is_in_function ? starts.begin()->second : std::vector<std::size_t>();
}

std::set<std::size_t> sites_of_line(const DebugInfo& debug_info, const mi::SourceLine& line) {
    std::set<std::size_t> sites;
    std::set<const void*> blocks;
    for (const std::size_t start : starts_of_line(debug_info.module(), line)) {
        if (blocks.insert(innermost_block(debug_info, start)).second)
            sites.insert(after_prologue(debug_info.module(), start));
    }
    return sites;
}

/// nvcc leaves namespaces and classes out of a function's name, so one that is asked for with them matches in any.
bool names_function(std::string_view asked, std::string_view name) {
    const bool has_arguments = asked.find('<') != std::string_view::npos;
    if (!has_arguments) name = name.substr(0, name.find('<'));
    return !name.empty() && (asked == name || asked.ends_with("::" + std::string(name)));
}

void find_function_sites(const DebugInfo& debug_info, Dwarf_Die scope, std::string_view name,
                         std::set<std::size_t>& sites) {
    Dwarf_Addr address = 0;
    if (dwarf_tag(&scope) != DW_TAG_lexical_block && names_function(name, text_attribute(scope, DW_AT_name)) &&
        dwarf_lowpc(&scope, &address) == 0 && instruction_at(address) < debug_info.module().instructions.size())
        sites.insert(after_prologue(debug_info.module(), instruction_at(address)));
    for (const Dwarf_Die& child : children_of(scope)) find_function_sites(debug_info, child, name, sites);
}

}  // namespace

bool is_in_prologue(const PtxModule& module, std::size_t site) {
    const PtxFunction& function = module.functions.at(module.function_at(site));
    return site == function.first && module.instructions[site].source == function.heading;
}

std::vector<std::size_t> breakpoint_sites(const DebugInfo& debug_info, const BreakpointPlace& place) {
    std::set<std::size_t> sites;
    if (const auto* const line = std::get_if<mi::SourceLine>(&place)) {
        sites = sites_of_line(debug_info, *line);
    } else {
        for (const PtxFunction& function : debug_info.module().functions) {
            const std::vector<Dwarf_Die> scopes = debug_info.scopes_at(function.first);
            if (!scopes.empty()) find_function_sites(debug_info, scopes.back(), std::get<std::string>(place), sites);
        }
    }
    return {sites.begin(), sites.end()};
}

}  // namespace gpudap::backend::probes
