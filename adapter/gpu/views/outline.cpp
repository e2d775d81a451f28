#include "gpu/views/outline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "backend/short_names.hpp"
#include "debugger/values/value_text.hpp"
#include "gpu/threads/geometry.hpp"
#include "gpu/threads/thread_facts.hpp"

namespace gpudap::gpu {
namespace {

constexpr std::size_t most_lines_per_list = 40;
constexpr std::size_t most_parts_on_a_line = 3;
constexpr std::string_view nothing_runs = "No kernel is running.";

void append_lines(const Outline& outline, const std::string& indent, std::string& text) {
    for (std::size_t index = 0; index < outline.children.size() && !outline.folded; ++index) {
        if (index == most_lines_per_list) {
            text += fmt::format("\n{}... and {} more, which a watch shows", indent, outline.children.size() - index);
            break;
        }
        const Outline& child = outline.children[index];
        text += fmt::format("\n{}{}: {}", indent, child.name, child.value);
        append_lines(child, indent + "  ", text);
    }
}

/// This puts the first few parts on one line.
std::string joined(const std::vector<std::string>& parts) {
    std::string line;
    for (std::size_t index = 0; index < std::min(parts.size(), most_parts_on_a_line); ++index)
        line += (index == 0 ? "" : "; ") + parts[index];
    return parts.size() > most_parts_on_a_line
               ? fmt::format("{}; and {} more", line, parts.size() - most_parts_on_a_line)
               : line;
}

std::string describe_places(const Statistics& numbers, const Shape& shape) {
    std::string text;
    if (!numbers.minimum.empty()) {
        text = fmt::format(" The minimum is at {}, and the maximum at {}.", subscripts_of(numbers.minimum_at, shape),
                           subscripts_of(numbers.maximum_at, shape));
    }
    if (numbers.nans == 0) return text;
    std::vector<std::string> places;
    places.reserve(numbers.nan_at.size());
    for (const std::uint64_t index : numbers.nan_at) places.push_back(subscripts_of(index, shape));
    const char* const several = numbers.nans > places.size() ? "first NaNs are" : "NaNs are";
    return fmt::format("{} The {} at {}.", text, numbers.nans == 1 ? "NaN is" : several, fmt::join(places, ", "));
}

std::string kernel_label(const backend::Kernel& kernel) {
    return fmt::format("{} (kernel {}, device {})", kernel.name, kernel.id, kernel.device);
}

std::string describe_residency(const KernelResidency& residency) {
    const std::string resident = count_of(residency.resident_blocks.size(), "");
    return resident.substr(0, resident.find(' ')) + " of " + count_of(volume(residency.kernel.grid_dim), "block") +
           " resident";
}

/// The text looks like "lanes 0-15 active at a.cu:3; lanes 16-31 exited".
std::string describe_lanes(const Warp& warp) {
    std::vector<std::pair<std::string, IndexSet>> groups;
    for (std::size_t index = 0; index < warp.lanes.size(); ++index) {
        const Lane& lane = warp.lanes[index];
        const std::string state =
            std::string(to_string(lane.state)) + (lane.place == CodePlace() ? "" : " at " + to_string(lane.place));
        const auto known = std::ranges::find(groups, state, &decltype(groups)::value_type::first);
        (known != groups.end() ? *known : groups.emplace_back(state, IndexSet())).second.add(index);
    }
    std::vector<std::string> parts;
    parts.reserve(groups.size());
    const Dim3 one_row{static_cast<std::uint32_t>(warp.lanes.size()), 1, 1};
    for (const auto& [state, lanes] : groups) parts.push_back(lanes.describe("lane", one_row) + " " + state);
    return joined(parts);
}

std::vector<Outline> lane_rows(const Warp& warp) {
    std::vector<Outline> rows;
    for (const Lane& lane : warp.lanes) {
        std::string value = fmt::format("thread {} {}", mi::to_string(lane.thread), to_string(lane.state));
        if (lane.place != CodePlace()) value += " at " + to_string(lane.place);
        rows.push_back({fmt::format("lane {}", rows.size()), value});
    }
    return rows;
}

Outline sample_row(const Sample& sample) {
    return {"thread " + mi::to_string(sample.thread),
            sample.problem.empty() ? sample.value : "<" + sample.problem + ">"};
}

/// This makes a row of each thing that stands out.
std::vector<Outline> findings(const Across& across) {
    const Pattern& pattern = across.pattern;
    const Dim3 shape = across.kernel.block_dim;
    std::vector<Outline> rows;
    Outline outliers{.name = pattern.outliers.size() == 1 ? "outlier" : "outliers", .folded = true};
    std::vector<std::string> parts;
    for (const Sample& sample : across.samples) {
        if (!pattern.outliers.contains(flatten(sample.thread, shape))) continue;
        outliers.children.push_back(sample_row(sample));
        parts.push_back(outliers.children.back().name + " = " + debugger::summarise(sample.value));
    }
    outliers.value = joined(parts);
    if (!parts.empty()) rows.push_back(std::move(outliers));
    if (!pattern.nans.empty()) rows.push_back({"NaN", pattern.nans.describe("thread", shape)});
    if (!pattern.infinities.empty()) rows.push_back({"infinite", pattern.infinities.describe("thread", shape)});
    for (const auto& [problem, threads] : pattern.problems)
        rows.push_back({problem, threads.describe("thread", shape)});
    return rows;
}

std::string headline(const Across& across) {
    const Pattern& pattern = across.pattern;
    const std::string total = count_of(across.samples.size(), "thread");
    if (pattern.kind == Pattern::Kind::none) return "no finite value in any of " + total;
    const bool everyone = pattern.conforming.size() == across.samples.size();
    const std::string who = everyone ? "all " + total : fmt::format("{} of {}", pattern.conforming.size(), total);
    return fmt::format("{}{} in {}", pattern.kind == Pattern::Kind::range ? "from " : "",
                       debugger::summarise(pattern.text), who);
}

}  // namespace

Outline outline_of(const PlaceGroup& group, const backend::Kernel& kernel) {
    Outline outline{.name = to_string(group.place), .folded = true};
    std::vector<std::string> parts;
    for (const ThreadSet& set : group.sets) {
        const bool everyone = set.threads.size() == volume(kernel.block_dim);
        const Outline& part = outline.children.emplace_back(
            Outline{set.blocks.describe("block", kernel.grid_dim),
                    everyone ? "all threads" : set.threads.describe("thread", kernel.block_dim)});
        parts.push_back(everyone ? "all of " + part.name : part.name + " " + part.value);
    }
    outline.value = count_of(group.thread_count, "thread") + ": " + joined(parts);
    return outline;
}

std::string to_text(const Outline& outline) {
    std::string text = outline.name.empty() ? outline.value : outline.name + ": " + outline.value;
    append_lines(outline, "  ", text);
    return text;
}

Outline outline_of(const std::vector<KernelLocations>& kernels) {
    Outline all;
    std::uint64_t total = 0;
    for (const KernelLocations& each : kernels) {
        Outline kernel{kernel_label(each.residency.kernel),
                       count_of(each.thread_count, "thread") + ", " + describe_residency(each.residency)};
        for (const PlaceGroup& group : each.places) kernel.children.push_back(outline_of(group, each.residency.kernel));
        if (kernels.size() == 1) return kernel;
        all.children.push_back(std::move(kernel));
        total += each.thread_count;
    }
    all.value = kernels.empty() ? std::string(nothing_runs)
                                : count_of(total, "thread") + " in " + count_of(kernels.size(), "kernel");
    return all;
}

Outline outline_of(const std::vector<KernelResidency>& kernels) {
    Outline all{.value = kernels.empty() ? std::string(nothing_runs) : count_of(kernels.size(), "kernel")};
    for (const KernelResidency& each : kernels) {
        const backend::Kernel& kernel = each.kernel;
        std::string value = fmt::format("grid {}, block {}, {}", mi::to_string(kernel.grid_dim),
                                        mi::to_string(kernel.block_dim), describe_residency(each));
        if (!each.resident_blocks.empty()) value += ": " + each.resident_blocks.describe("block", kernel.grid_dim);
        all.children.push_back({kernel_label(kernel), value});
    }
    return all;
}

Outline outline_of(const BlockLayout& block) {
    Outline all{block.kernel.name + " block " + mi::to_string(block.block), count_of(block.warps.size(), "warp")};
    for (const Warp& warp : block.warps)
        all.children.push_back({fmt::format("warp {}", warp.number), describe_lanes(warp), lane_rows(warp), true});
    return all;
}

Outline outline_of(const BlockLayout& block, const Warp& warp) {
    return {fmt::format("{} block {} warp {}", block.kernel.name, mi::to_string(block.block), warp.number),
            describe_lanes(warp), lane_rows(warp)};
}

Outline outline_of(const Across& across) {
    const std::uint32_t warp_size = across.kernel.warp_size;
    const bool by_warps = across.command.unit == Unit::block;
    Outline all{fmt::format("{} across block {}", across.command.expression, mi::to_string(across.origin.block)),
                headline(across), findings(across)};
    if (!by_warps) all.name += fmt::format(" warp {}", warp_of(across.origin.thread, across.kernel));
    for (std::size_t index = 0; index < across.samples.size(); ++index) {
        if (by_warps && index % warp_size == 0)
            all.children.push_back({.name = fmt::format("warp {}", index / warp_size), .folded = true});
        Outline& parent = by_warps ? all.children.back() : all;
        parent.children.push_back(sample_row(across.samples[index]));
        if (by_warps)
            parent.value =
                debugger::summarise(parent.value + (index % warp_size == 0 ? "" : ", ") + parent.children.back().value);
    }
    return all;
}

Outline outline_of(const Dumped& dumped) {
    std::string text =
        fmt::format("Wrote {} of type {} to {}.", count_of(dumped.count, "element"), dumped.type, dumped.path);
    if (const std::optional<Statistics>& numbers = dumped.statistics) {
        if (!numbers->minimum.empty())
            text += fmt::format(" Minimum {}, maximum {},", numbers->minimum, numbers->maximum);
        text += " " + count_of(numbers->nans, "NaN") + "." + describe_places(*numbers, dumped.shape);
    }
    return {.value = text};
}

Outline outline_of(const Found& found) {
    Outline all;
    all.value = fmt::format("{} of {} {} the condition.", found.matches == 0 ? "None" : with_commas(found.matches),
                            count_of(found.count, "element"), found.matches > 1 ? "meet" : "meets");
    if (found.matches > found.first.size())
        all.value += fmt::format(" These are the first {}.", with_commas(found.first.size()));
    if (found.undecided > 0) {
        all.value +=
            fmt::format(" For {}, first {}, it has no value: it divides by zero, overflows, or reads outside a buffer.",
                        count_of(found.undecided, "element"), subscripts_of(found.first_undecided, found.shape));
    }
    for (const Found::Match& match : found.first)
        all.children.push_back({subscripts_of(match.index, found.shape), match.value.empty() ? "{...}" : match.value});
    return all;
}

std::string describe(const ListedThreads::Entry& entry) {
    if (!entry.pinned) return "branch: " + entry.branch;
    return fmt::format("pin: {}{}", thread_name(backend::short_function_name(entry.kernel_name), entry.thread),
                       entry.resident ? "" : " (not resident)");
}

Outline outline_of(const ListedThreads::Entries& entries) {
    Outline all;
    for (const auto& [number, entry] : entries) {
        if (entry.pinned)
            all.children.push_back({thread_name(backend::short_function_name(entry.kernel_name), entry.thread),
                                    entry.resident ? "resident" : "not resident"});
    }
    all.value = count_of(all.children.size(), "thread") + " pinned";
    return all;
}

}  // namespace gpudap::gpu
