#include "session/inspection/result_json.hpp"

#include <nlohmann/json.hpp>

#include <array>
#include <cmath>

#include "gpu/threads/geometry.hpp"
#include "session/thread_ids.hpp"

namespace gpudap::session {
namespace {

using json::Json;

Json encode_dim3(backend::Dim3 value) {
    return {value.x, value.y, value.z};
}

Json encode_source(const SourceFile& file) {
    Json object = {{"name", file.name}, {"path", file.path}};
    if (file.reference != 0) object["sourceReference"] = file.reference;
    if (!file.origin.empty()) object["origin"] = file.origin;
    return object;
}

Json encode_set(const gpu::IndexSet& set) {
    Json ranges = Json::array();
    for (const gpu::IndexSet::Range& range : set.ranges()) ranges.push_back({range.first, range.last});
    return ranges;
}

Json encode_thread(const backend::GpuThread& thread) {
    return {{"device", thread.device},
            {"kernel", thread.kernel},
            {"block", encode_dim3(thread.block)},
            {"thread", encode_dim3(thread.thread)}};
}

Json encode_kernel(const backend::Kernel& kernel) {
    return {{"device", kernel.device},
            {"kernel", kernel.id},
            {"name", kernel.whole_name},
            {"shortName", kernel.name},
            {"gridDim", encode_dim3(kernel.grid_dim)},
            {"blockDim", encode_dim3(kernel.block_dim)},
            {"warpSize", kernel.warp_size}};
}

Json encode_residency(const gpu::KernelResidency& residency) {
    Json object = encode_kernel(residency.kernel);
    object["residentBlocks"] = encode_set(residency.resident_blocks);
    return object;
}

Json encode_pattern(const gpu::Pattern& pattern) {
    constexpr std::array<const char*, 5> kinds{"none", "equal", "linear", "range", "mixed"};
    Json object = {{"kind", kinds.at(static_cast<std::size_t>(pattern.kind))},
                   {"text", pattern.text},
                   {"outliers", encode_set(pattern.outliers)},
                   {"nans", encode_set(pattern.nans)},
                   {"infinities", encode_set(pattern.infinities)}};
    if (pattern.kind != gpu::Pattern::Kind::linear) return object;
    for (const long double coefficient : pattern.coefficients)
        object["coefficients"].push_back(static_cast<double>(coefficient));
    return object;
}

struct ResultEncoder {
    Sources& sources;
    int first_line = 1;

    Json at(const gpu::CodePlace& place, Json object) const {
        if (!place.source) {
            object["function"] = place.function;
            return object;
        }
        object["source"] = encode_source(sources.describe(place.source->file));
        object["line"] = place.source->line - 1 + first_line;
        return object;
    }

    Json encode_warp(const gpu::Warp& warp) const {
        Json lanes = Json::array();
        for (const gpu::Lane& lane : warp.lanes) {
            const Json object = {{"thread", encode_dim3(lane.thread)}, {"state", to_string(lane.state)}};
            lanes.push_back(lane.state == gpu::Lane::State::exited ? object : at(lane.place, object));
        }
        return {{"warp", warp.number}, {"lanes", lanes}};
    }

    Json operator()(const std::string& help) const { return {{"text", help}}; }
    Json operator()(const WatchResult& result) const {
        return {{"text", result.text}, {"needsRestart", result.needs_restart}};
    }
    Json operator()(const FocusResult& result) const { return encode_thread(result.thread); }

    Json encode_group(const gpu::PlaceGroup& group) const {
        Json groups = Json::array();
        for (const gpu::ThreadSet& set : group.sets)
            groups.push_back({{"blocks", encode_set(set.blocks)}, {"threads", encode_set(set.threads)}});
        return at(group.place, {{"threadCount", group.thread_count}, {"groups", groups}});
    }

    Json encode_waits(const gpu::Diagnosis& diagnosis) const {
        constexpr std::array<const char*, 9> kinds{"atWork",         "endlessLoop", "poll",
                                                   "mbarrier",       "warpMask",    "blockBarrier",
                                                   "clusterBarrier", "gridBarrier", "branchEnd"};
        Json object = {{"kind", "spin"}};
        if (diagnosis.is_stuck) object["stuck"] = *diagnosis.is_stuck;
        for (const gpu::WaitGroup& wait : diagnosis.waits) {
            Json group = encode_group(wait.threads);
            group.update({{"kind", kinds.at(static_cast<std::size_t>(wait.kind))},
                          {"kernel", wait.kernel.id},
                          {"text", wait.explanation}});
            object["waits"].push_back(std::move(group));
            if (wait.kind > gpu::WaitKind::poll && wait.kind != gpu::WaitKind::branch_end) object["kind"] = "barrier";
        }
        return object;
    }

    Json encode_fault(const gpu::Diagnosis& diagnosis) const {
        Json object = {{"kind", "fault"},
                       {"culprits", encode_set(diagnosis.culprits.threads)},
                       {"confidence", to_string(diagnosis.culprits.confidence)},
                       {"evidence", diagnosis.culprits.evidence}};
        if (diagnosis.has_warp_exited) object["warpExited"] = true;
        for (const gpu::PlaceGroup& group : diagnosis.other_faults)
            object["otherFaults"].push_back(encode_group(group));
        if (diagnosis.launch) object["launch"] = {{"file", diagnosis.launch->file}, {"line", diagnosis.launch->line}};
        const gpu::FailedAssert& failed = diagnosis.failed_assert;
        if (failed.expressions.size() == 1) object["assert"]["expression"] = failed.expressions.front();
        if (failed.source) object["assert"].update(Json{{"file", failed.source->file}, {"line", failed.source->line}});
        return object;
    }

    Json operator()(const gpu::Diagnosis& diagnosis) const {
        using Kind = gpu::Diagnosis::Kind;
        Json object = {{"kind", diagnosis.kind == Kind::nothing ? "nothing" : "apiError"},
                       {"text", diagnosis.full_text()}};
        if (diagnosis.kind == Kind::nothing) return object;
        if (diagnosis.kind != Kind::wait) object["name"] = diagnosis.name;
        if (diagnosis.kind != Kind::api_error) {
            if (diagnosis.has_thread)
                object.update(
                    {{"kernel", encode_kernel(diagnosis.kernel)}, {"thread", encode_thread(diagnosis.thread)}});
            object.update(diagnosis.kind == Kind::wait ? encode_waits(diagnosis) : encode_fault(diagnosis));
        }
        return at({diagnosis.source, diagnosis.function}, object);
    }

    Json operator()(const GotoResult& result) const {
        Json object = encode_thread(result.thread);
        object["running"] = result.running;
        return object;
    }

    Json operator()(const gpu::ListedThreads::Entries& entries) const {
        Json pins = Json::array();
        for (const auto& [number, entry] : entries) {
            if (!entry.pinned) continue;
            pins.push_back(encode_thread(entry.thread));
            pins.back().update({{"threadId", thread_id_of(ListedGpuThread{number})}, {"resident", entry.resident}});
        }
        return {{"pins", pins}};
    }

    Json operator()(const std::vector<gpu::KernelResidency>& kernels) const {
        Json list = Json::array();
        for (const gpu::KernelResidency& residency : kernels) list.push_back(encode_residency(residency));
        return {{"kernels", list}};
    }

    Json operator()(const std::vector<gpu::KernelLocations>& kernels) const {
        Json list = Json::array();
        for (const gpu::KernelLocations& each : kernels) {
            Json places = Json::array();
            for (const gpu::PlaceGroup& group : each.places) places.push_back(encode_group(group));
            list.push_back(encode_residency(each.residency));
            list.back().update({{"threadCount", each.thread_count}, {"places", places}});
        }
        return {{"kernels", list}};
    }

    Json operator()(const gpu::BlockLayout& block) const {
        Json warps = Json::array();
        for (const gpu::Warp& warp : block.warps) warps.push_back(encode_warp(warp));
        return {{"kernel", encode_kernel(block.kernel)}, {"block", encode_dim3(block.block)}, {"warps", warps}};
    }

    Json operator()(const WarpLayout& layout) const {
        Json object = encode_warp(layout.block.warps.at(layout.warp));
        object.update({{"kernel", encode_kernel(layout.block.kernel)}, {"block", encode_dim3(layout.block.block)}});
        return object;
    }

    Json operator()(const gpu::Across& across) const {
        Json values = Json::array();
        for (const gpu::Sample& sample : across.samples) {
            Json& object = values.emplace_back(Json{{"thread", encode_dim3(sample.thread)}});
            object[sample.problem.empty() ? "value" : "problem"] =
                sample.problem.empty() ? sample.value : sample.problem;
            const auto number = static_cast<double>(gpu::number_in(sample.value).value_or(NAN));
            if (sample.problem.empty() && std::isfinite(number)) object["number"] = number;
        }
        return {{"kernel", encode_kernel(across.kernel)},
                {"block", encode_dim3(across.origin.block)},
                {"function", across.function},
                {"summary", encode_pattern(across.pattern)},
                {"values", values}};
    }

    Json operator()(const gpu::Dumped& dumped) const {
        Json object = {{"count", dumped.count}, {"shape", dumped.shape}, {"type", dumped.type}};
        if (!dumped.path.empty()) object["path"] = dumped.path;
        if (!dumped.statistics) return object;
        const gpu::Statistics& numbers = *dumped.statistics;
        object.update({{"nans", numbers.nans}, {"nanAt", numbers.nan_at}});
        if (numbers.minimum.empty()) return object;
        object.update({{"minimum", numbers.minimum},
                       {"minimumAt", numbers.minimum_at},
                       {"maximum", numbers.maximum},
                       {"maximumAt", numbers.maximum_at}});
        return object;
    }

    Json operator()(const gpu::Found& found) const {
        Json first = Json::array();
        for (const gpu::Found::Match& match : found.first) {
            Json& object = first.emplace_back(Json{{"index", match.index}});
            if (!match.value.empty()) object["value"] = match.value;
        }
        return {{"count", found.count},     {"shape", found.shape}, {"type", found.type},
                {"matches", found.matches}, {"first", first},       {"undecided", found.undecided}};
    }
};

}  // namespace

Json to_json(const GpuResult& result, Sources& sources, int first_line) {
    return std::visit(ResultEncoder{sources, first_line}, result);
}

Json to_json(const gpu::Finding& finding, const Sources& sources, int first_line) {
    constexpr std::array<const char*, 3> kinds{"fault", "race", "apiError"};
    const backend::SanitizerRecord& first = finding.first;
    const auto at = [&sources, first_line](const mi::Frame& frame, Json object) {
        object["function"] = frame.function;
        if (!frame.source) return object;
        object["source"] = encode_source(sources.describe_as_named(frame.source->file));
        object["line"] = frame.source->line - 1 + first_line;
        return object;
    };
    std::string text;
    for (const gpu::Finding::Line& line : finding.lines) text += line.text + "\n";
    Json object = {
        {"kind", kinds.at(static_cast<std::size_t>(first.kind))}, {"name", first.what}, {"text", mi::trim(text)}};
    if (first.thread)
        object.update(
            {{"thread", {{"block", encode_dim3(first.thread->block)}, {"thread", encode_dim3(first.thread->thread)}}},
             {"threadCount", finding.threads.size()},
             {"confidence", "certain"}});
    for (const backend::SanitizerRecord::RaceSide& side : first.sides)
        object["accesses"].push_back(at(side.frame, {{"direction", side.direction}}));
    return at(first.frame, object);
}

}  // namespace gpudap::session
