#include "backend/cuda/probes/monitors/shown_lines.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <vector>

#include "backend/cuda/probes/monitors/triton_library.hpp"
#include "backend/cuda/toolkit/toolkit.hpp"
#include "backend/device_maths.hpp"

namespace gpudap::backend::probes {
namespace {

using Trust = PtxLocation::Trust;

constexpr std::size_t most_lines_named = 12;

std::string with_file_name(const PtxModule& module, PtxSourceLine source) {
    return fmt::format("{}:{}", std::filesystem::path(module.files.at(source.file)).filename().string(), source.line);
}

std::string list_lines(std::vector<std::string> lines) {
    if (lines.size() < 2) return lines.empty() ? "" : "line " + lines[0];
    const std::size_t named = std::min(lines.size() - 1, most_lines_named);
    const std::string rest = named + 1 == lines.size() ? lines.back() : fmt::format("{} more", lines.size() - named);
    lines.resize(named);
    return fmt::format("lines {} and {}", fmt::join(lines, ", "), rest);
}

}  // namespace

ShownLines::ShownLines(const PtxModule& module, const PtxFunction& function, const ValueFlow& flow)
    : module_(module),
      function_(function),
      flow_(flow),
      library_inputs_(inputs_of_tritons_library(module, function, flow)) {
    const auto is_sure = [&](const PtxInstruction& each) {
        std::optional<std::size_t> link = each.location;
        while (link && module.locations[*link].trust() == Trust::sure) link = module.locations[*link].call;
        return !link;
    };
    if (std::ranges::all_of(module.instructions_of(function), is_sure)) return;
    find_nearby_lines();
    find_uses_of_lost_lines();
    find_shapes_of_lost_lines();
    find_callers();
}

std::optional<std::size_t> ShownLines::users_location(std::optional<std::size_t> location) const {
    for (; location; location = module_.locations[*location].call) {
        const auto file = module_.files.find(module_.locations[*location].source.file);
        if (file != module_.files.end() && !is_cuda_header(file->second) && !is_maths_library_header(file->second) &&
            !is_of_tritons_library(file->second))
            return location;
    }
    return std::nullopt;
}

std::optional<Trust> ShownLines::trust_of(std::size_t instruction) const {
    const std::optional<std::size_t> location = users_location(module_.instructions[instruction].location);
    return location ? std::optional(module_.locations[*location].trust()) : std::nullopt;
}

// An instruction's own guess is the line of the machine code before it, but a guess at its callers may be far off.
void ShownLines::find_nearby_lines() {
    std::optional<std::size_t> last_sure;
    for (std::size_t index = function_.first; index < function_.end; ++index) {
        const std::optional<Trust> trust = trust_of(index);
        const std::optional<std::size_t> own = module_.instructions[index].location;
        if (trust >= Trust::lost) stand_ins_[index] = {users_location(own) == own ? index : last_sure.value_or(index)};
        if (trust == Trust::sure) last_sure = index;
    }
}

void ShownLines::find_uses_of_lost_lines() {
    if (stand_ins_.empty()) return;
    std::map<std::string_view, std::size_t> first_sure_uses;
    for (std::size_t index = function_.end; index-- > function_.first;) {
        const InstructionParts& parts = flow_.parts_at(index);
        std::size_t use = trust_of(index) == Trust::sure ? index : function_.end;
        for (const std::string_view word : parts.written_words()) {
            if (const auto found = first_sure_uses.extract(word)) use = std::min(use, found.mapped());
        }
        if (use == function_.end) continue;
        if (stand_ins_.contains(index)) stand_ins_[index] = {use, LineDoubt::Kind::lost_before_use};
        for (const std::string_view word : parts.read_words()) {
            std::size_t& first = first_sure_uses.try_emplace(word, use).first->second;
            first = std::min(first, use);
        }
    }
}

// A thread's elements, and the rounds of an unrolled loop, do the same with values from the same lines. Only the
// addresses of their loads differ.
void ShownLines::find_shapes_of_lost_lines() {
    if (stand_ins_.empty()) return;
    std::map<std::string_view, std::size_t> shapes_of_registers;
    for (std::size_t index = function_.first; index < function_.end; ++index) {
        const InstructionParts& parts = flow_.parts_at(index);
        const bool is_lost = stand_ins_.contains(index);
        std::string text(parts.opcode);
        if (!is_lost) {
            if (const auto location = users_location(module_.instructions[index].location))
                text = with_file_name(module_, module_.locations[*location].source);
        } else if (parts.name() != "ld") {
            for (const std::string_view word : parts.read_words()) {
                const auto shape = shapes_of_registers.find(word);
                text +=
                    shape != shapes_of_registers.end() ? fmt::format(" #{}", shape->second) : fmt::format(" {}", word);
            }
        }
        const std::size_t shape = std::hash<std::string>()(text);
        if (is_lost) shapes_[index] = shape;
        for (const std::string_view word : parts.written_words()) shapes_of_registers[word] = shape;
    }
}

std::optional<ShownLines::CallSite> ShownLines::call_site_of(std::size_t instruction) const {
    const std::optional<std::size_t> own = module_.instructions[instruction].location;
    const std::optional<std::size_t> call = own ? module_.locations[*own].call : std::nullopt;
    if (!own || !call) return std::nullopt;
    const PtxLocation& site = module_.locations[*call];
    return CallSite{module_.locations[*own].function, site.source.file, site.source.line, site.column};
}

void ShownLines::find_callers() {
    for (std::size_t index = function_.first; index < function_.end; ++index) {
        const std::optional<CallSite> site = call_site_of(index);
        const std::optional<std::size_t> location = users_location(module_.instructions[index].location);
        if (!site || !location) continue;
        const PtxSourceLine source = module_.locations[*location].source;
        callers_[*site].try_emplace({source.file, source.line}, index);
    }
}

// A call that comes again repeats one whose callers the compiler has spelled before.
std::string ShownLines::other_lines_of(std::size_t instruction) const {
    const std::optional<CallSite> site = call_site_of(instruction);
    const std::optional<std::size_t> location = users_location(module_.instructions[instruction].location);
    if (!site || !location) return {};
    const PtxSourceLine own = module_.locations[*location].source;
    std::vector<std::string> lines;
    for (const auto& [place, first] : callers_.at(*site)) {
        const PtxSourceLine other{place.first, place.second};
        if (first > instruction || other == own) continue;
        lines.push_back(other.file == own.file ? std::to_string(other.line) : with_file_name(module_, other));
    }
    return list_lines(std::move(lines));
}

std::size_t ShownLines::origin_of(std::size_t instruction) const {
    const auto input = library_inputs_.find(instruction);
    return input != library_inputs_.end() ? input->second : flow_.user_of_copy(instruction);
}

std::optional<std::size_t> ShownLines::location_of(std::size_t instruction) const {
    const std::size_t origin = origin_of(instruction);
    const auto stand_in = stand_ins_.find(origin);
    return module_.instructions[stand_in != stand_ins_.end() ? stand_in->second.instruction : origin].location;
}

std::optional<mi::SourceLine> ShownLines::users_line(std::size_t instruction) const {
    const std::optional<std::size_t> location = users_location(location_of(instruction));
    if (!location) return std::nullopt;
    const PtxSourceLine source = module_.locations[*location].source;
    return mi::SourceLine{module_.files.at(source.file), source.line};
}

std::string ShownLines::library_line(std::size_t instruction) const {
    if (!library_inputs_.contains(instruction)) return {};
    return with_file_name(module_, module_.instructions[instruction].source);
}

LineDoubt ShownLines::doubt_of(std::size_t instruction) const {
    const std::size_t origin = origin_of(instruction);
    if (const auto stand_in = stand_ins_.find(origin); stand_in != stand_ins_.end())
        return {.kind = stand_in->second.kind,
                .place = place_of(instruction),
                .lacks_assembly = trust_of(origin) == Trust::lost_with_ptx_missing};
    if (trust_of(origin) == Trust::one_of_several) {
        // Calls that part only further out may still have this line in common.
        std::string others = other_lines_of(origin);
        return {others.empty() ? LineDoubt::Kind::callers : LineDoubt::Kind::one_of_several, std::move(others)};
    }
    for (auto link = users_location(module_.instructions[origin].location); link;
         link = module_.locations[*link].call) {
        const Trust trust = module_.locations[*link].trust();
        if (trust != Trust::sure)
            return {.kind = LineDoubt::Kind::callers, .lacks_assembly = trust == Trust::lost_with_ptx_missing};
    }
    return {};
}

std::uint32_t ShownLines::place_of(std::size_t instruction) const {
    const auto number_of = [](std::string_view name, std::size_t position) {
        return static_cast<std::uint32_t>(std::hash<std::string_view>()(name) + position);
    };
    const std::optional<mi::SourceLine> line = users_line(instruction);
    if (!line) return number_of(function_.name, module_.instructions[instruction].source.line);
    const auto shape = shapes_.find(origin_of(instruction));
    return number_of(line->file, line->line + (shape != shapes_.end() ? shape->second : 0));
}

bool ShownLines::have_same_stack(std::size_t one, std::size_t other) const {
    std::optional<std::size_t> own = users_location(location_of(one));
    std::optional<std::size_t> others = users_location(location_of(other));
    while (own && others && module_.locations[*own].source == module_.locations[*others].source) {
        own = module_.locations[*own].call;
        others = module_.locations[*others].call;
    }
    return !own && !others && trust_of(origin_of(one)) == trust_of(origin_of(other));
}

}  // namespace gpudap::backend::probes
