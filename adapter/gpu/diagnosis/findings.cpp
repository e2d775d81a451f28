#include "gpu/diagnosis/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "backend/registry.hpp"
#include "backend/short_names.hpp"
#include "gpu/threads/geometry.hpp"
#include "gpu/threads/index_set.hpp"

namespace gpudap::gpu {
namespace {

using backend::SanitizerRecord;

bool is_same_mistake(const SanitizerRecord& one, const SanitizerRecord& other) {
    return one.what == other.what && one.frame.function == other.frame.function &&
           one.frame.source == other.frame.source && one.sides == other.sides;
}

/// The path is given whole, since terminals and Qt Creator make a link of it.
std::string in_frame(const mi::Frame& frame) {
    std::string text =
        frame.function.empty() ? "in unknown code" : "in " + backend::short_function_name(frame.function);
    return frame.source ? fmt::format("{} at {}:{}", text, frame.source->file, frame.source->line) : text;
}

std::string describe_threads(const std::vector<backend::GpuThread>& threads) {
    const Dim3 block = threads.front().block;
    // The block's shape is unknown. In one that is too wide, no range runs from one row into the next.
    Dim3 shape{1, 1, 1};
    std::set<std::string> blocks;
    for (const backend::GpuThread& each : threads) {
        shape = {std::max(shape.x, each.thread.x + 2), std::max(shape.y, each.thread.y + 1),
                 std::max(shape.z, each.thread.z + 1)};
        blocks.insert(mi::to_string(each.block));
    }
    IndexSet in_block;
    for (const backend::GpuThread& each : threads) {
        if (each.block == block) in_block.add(flatten(each.thread, shape));
    }
    return fmt::format("block {} {}{}", mi::to_string(block), in_block.describe("thread", shape),
                       blocks.size() > 1 ? ", and others in " + count_of(blocks.size() - 1, "more block") : "");
}

std::vector<Finding::Line> describe_finding(const Finding& finding, const std::string& tool) {
    const SanitizerRecord& first = finding.first;
    std::vector<Finding::Line> lines;
    if (first.kind == SanitizerRecord::Kind::race) {
        lines.push_back(
            {fmt::format("Threads race for shared memory, with no barrier between these accesses ({}):", tool)});
        for (const SanitizerRecord::RaceSide& side : first.sides)
            lines.push_back({fmt::format("A {} {}.", side.direction, in_frame(side.frame)), side.frame.source});
    } else {
        lines.push_back({fmt::format("{} ({}), {}.", first.what, tool, in_frame(first.frame)), first.frame.source});
    }
    if (first.thread) {
        std::string text = "At fault: " + describe_threads(finding.threads) + ".";
        if (first.address)
            text += fmt::format(" Evidence: thread {} used the address {:#x}{}{}.", mi::to_string(first.thread->thread),
                                *first.address, first.nearest_allocation.empty() ? "" : ", which is ",
                                first.nearest_allocation);
        lines.push_back({text});
    }
    const bool has_native_launch =
        first.launch && (first.python_frames.empty() || first.launch->source != first.python_frames.front().source);
    if (has_native_launch)
        lines.push_back({"The kernel was launched " + in_frame(*first.launch) + ".", first.launch->source});
    for (const mi::Frame& frame : first.python_frames) {
        const mi::SourceLine line = frame.source.value_or(mi::SourceLine());
        lines.push_back({fmt::format("{} in {} at {}:{}.",
                                     &frame == first.python_frames.data() ? "Python was" : "  That was called",
                                     frame.function, line.file, line.line),
                         frame.source});
    }
    if (!first.frame.source && !first.frame.function.starts_with("__"))
        lines.push_back({fmt::format("There is no source line: {}", backend::sanitizer_for(tool).how_to_get_lines())});
    return lines;
}

}  // namespace

std::vector<Finding> gather_findings(const std::vector<SanitizerRecord>& records, const std::string& tool) {
    std::vector<Finding> findings;
    for (const SanitizerRecord& record : records) {
        const auto known = std::ranges::find_if(
            findings, [&record](const Finding& each) { return is_same_mistake(each.first, record); });
        Finding& finding = known != findings.end() ? *known : findings.emplace_back(Finding{record});
        if (record.thread && std::ranges::count(finding.threads, *record.thread) == 0)
            finding.threads.push_back(*record.thread);
    }
    for (Finding& finding : findings) finding.lines = describe_finding(finding, tool);
    return findings;
}

}  // namespace gpudap::gpu
