#include "dap/gpu_json.hpp"

#include <nlohmann/json.hpp>

#include <array>
#include <cmath>

#include "dap/session.hpp"
#include "gpu/threads/geometry.hpp"

namespace gpudap::dap {
namespace {

using json::Field;
using json::Json;

std::optional<std::uint32_t> decode_number(const Field& field) {
    return field.present() ? std::optional<std::uint32_t>(field.count()) : std::nullopt;
}

gpu::Coordinates decode_coordinates(const Field& field) {
    gpu::Coordinates coordinates;
    for (const Field& item : field.items()) coordinates.given.push_back(static_cast<std::uint32_t>(item.count()));
    if (coordinates.given.size() > 3) field.reject("at most three numbers");
    return coordinates;
}

gpu::FocusCommand decode_thread(const Field& arguments) {
    gpu::FocusCommand command{decode_number(arguments["device"]),     decode_number(arguments["kernel"]),
                              decode_coordinates(arguments["block"]), decode_coordinates(arguments["thread"]),
                              decode_number(arguments["warp"]),       decode_number(arguments["lane"])};
    if (arguments["thread"].present() && (command.warp || command.lane))
        arguments["thread"].reject("left out if a warp or lane is given");
    return command;
}

gpu::Unit decode_unit(const Field& field, gpu::Unit smallest) {
    const std::optional<gpu::Unit> unit = gpu::parse_unit(field.string_or(std::string(to_string(smallest))));
    if (unit && *unit >= smallest) return *unit;
    field.reject(smallest == gpu::Unit::thread ? R"("thread", "warp" or "block")" : R"("warp" or "block")");
}

Json encode_dim3(backend::Dim3 value) {
    return {value.x, value.y, value.z};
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
            {"name", kernel.name},
            {"gridDim", encode_dim3(kernel.grid_dim)},
            {"blockDim", encode_dim3(kernel.block_dim)},
            {"warpSize", kernel.warp_size}};
}

Json encode_census(const gpu::KernelCensus& census) {
    Json object = encode_kernel(census.kernel);
    object["residentBlocks"] = encode_set(census.resident_blocks);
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
    Session& session;

    Json at(const gpu::CodePlace& place, Json object) const {
        if (!place.source) {
            object["function"] = place.function;
            return object;
        }
        object["source"] = encode(session.sources().describe(place.source->file));
        object["line"] = session.client().to_client_line(place.source->line);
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
    Json operator()(const Focused& focused) const { return encode_thread(focused.thread); }

    Json operator()(const gpu::Diagnosis& diagnosis) const {
        constexpr std::array<const char*, 4> kinds{"nothing", "fault", "barrier", "apiError"};
        Json object = {{"kind", kinds.at(static_cast<std::size_t>(diagnosis.kind))}, {"text", diagnosis.text}};
        if (diagnosis.kind == gpu::Diagnosis::Kind::nothing) return object;
        if (diagnosis.kind == gpu::Diagnosis::Kind::barrier) {
            object.update({{"kernel", encode_kernel(diagnosis.kernel)}, {"thread", encode_thread(diagnosis.thread)}});
        } else {
            object["name"] = diagnosis.name;
        }
        if (diagnosis.kind == gpu::Diagnosis::Kind::fault)
            object.update({{"kernel", encode_kernel(diagnosis.kernel)},
                           {"thread", encode_thread(diagnosis.thread)},
                           {"culprits", encode_set(diagnosis.blame.threads)},
                           {"confidence", to_string(diagnosis.blame.confidence)},
                           {"evidence", diagnosis.blame.evidence}});
        return at({diagnosis.source, diagnosis.function}, object);
    }

    Json operator()(const Going& going) const {
        Json object = encode_thread(going.thread);
        object["running"] = going.running;
        return object;
    }

    Json operator()(const gpu::ListedThreads::Entries& entries) const {
        Json pins = Json::array();
        for (const auto& [slot, entry] : entries) {
            if (!entry.pinned) continue;
            pins.push_back(encode_thread(entry.thread));
            pins.back().update({{"threadId", id_of_slot(slot)}, {"resident", entry.resident}});
        }
        return {{"pins", pins}};
    }

    Json operator()(const std::vector<gpu::KernelCensus>& kernels) const {
        Json list = Json::array();
        for (const gpu::KernelCensus& census : kernels) list.push_back(encode_census(census));
        return {{"kernels", list}};
    }

    Json operator()(const std::vector<gpu::Whereabouts>& kernels) const {
        Json list = Json::array();
        for (const gpu::Whereabouts& each : kernels) {
            Json places = Json::array();
            for (const gpu::Gathering& gathering : each.gatherings) {
                Json groups = Json::array();
                for (const gpu::Cohort& cohort : gathering.cohorts)
                    groups.push_back({{"blocks", encode_set(cohort.blocks)}, {"threads", encode_set(cohort.threads)}});
                places.push_back(at(gathering.place, {{"threadCount", gathering.thread_count}, {"groups", groups}}));
            }
            list.push_back(encode_census(each.census));
            list.back().update({{"threadCount", each.thread_count}, {"places", places}});
        }
        return {{"kernels", list}};
    }

    Json operator()(const gpu::BlockCensus& block) const {
        Json warps = Json::array();
        for (const gpu::Warp& warp : block.warps) warps.push_back(encode_warp(warp));
        return {{"kernel", encode_kernel(block.kernel)}, {"block", encode_dim3(block.block)}, {"warps", warps}};
    }

    Json operator()(const WarpCensus& census) const {
        Json object = encode_warp(census.block.warps.at(census.warp));
        object.update({{"kernel", encode_kernel(census.block.kernel)}, {"block", encode_dim3(census.block.block)}});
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
        Json object = {{"path", dumped.path}, {"count", dumped.count}, {"type", dumped.type}};
        if (!dumped.statistics) return object;
        object["nans"] = dumped.statistics->nans;
        if (!dumped.statistics->minimum.empty())
            object.update({{"minimum", dumped.statistics->minimum}, {"maximum", dumped.statistics->maximum}});
        return object;
    }
};

}  // namespace

gpu::Command decode_gpu_request(std::string_view word, const Field& arguments) {
    if (word == "focus") return decode_thread(arguments);
    if (word == "goto") return gpu::GotoCommand{decode_thread(arguments)};
    if (word == "pin") return gpu::PinCommand{decode_thread(arguments)};
    if (word == "unpin")
        return arguments["all"].boolean_or(false) ? gpu::UnpinCommand{} : gpu::UnpinCommand{decode_thread(arguments)};
    if (word == "next" || word == "previous")
        return gpu::WalkCommand{decode_unit(arguments["unit"], gpu::Unit::thread), word == "previous"};
    if (word == "across")
        return gpu::AcrossCommand{decode_unit(arguments["unit"], gpu::Unit::warp),
                                  arguments["expression"].typed_text()};
    if (word == "dump") {
        return gpu::DumpCommand{arguments["expression"].typed_text(), std::to_string(arguments["count"].long_integer()),
                                arguments["path"].string(), arguments["overwrite"].boolean_or(false)};
    }
    return gpu::parse_command("gpu " + std::string(word)).value_or(gpu::HelpCommand{});
}

Json encode_gpu_result(Session& session, const GpuResult& result) {
    return std::visit(ResultEncoder{session}, result);
}

Json encode_finding(Session& session, const gpu::Finding& finding) {
    constexpr std::array<const char*, 3> kinds{"fault", "race", "apiError"};
    const backend::SanitizerRecord& first = finding.first;
    const auto at = [&session](const mi::Frame& frame, Json object) {
        object["function"] = frame.function;
        if (!frame.source) return object;
        object["source"] = encode(session.sources().describe_as_named(frame.source->file));
        object["line"] = session.client().to_client_line(frame.source->line);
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

}  // namespace gpudap::dap
