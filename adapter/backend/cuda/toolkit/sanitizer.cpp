#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <pugixml.hpp>
#include <sstream>

#include "backend/cuda/failures.hpp"
#include "backend/cuda/parts.hpp"
#include "backend/cuda/toolkit/toolkit.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/words.hpp"
#include "mi/text.hpp"

namespace gpudap::backend {
namespace {

constexpr std::size_t most_sanitizer_records = 2000;

mi::Frame frame_in(pugi::xml_node node) {
    mi::Frame frame{.function = node.child_value("func")};
    const int line = node.child("line").text().as_int();
    if (line > 0 && !node.child("path").empty()) frame.source = {node.child_value("path"), line};
    return frame;
}

std::vector<mi::Frame> frames_in(pugi::xml_node stack, std::vector<mi::Frame> frames = {}) {
    for (const pugi::xml_node frame : stack.children("frame")) frames.push_back(frame_in(frame));
    return frames;
}

std::optional<mi::Frame> first_own_frame(const std::vector<mi::Frame>& frames) {
    const auto own = make_cuda_toolchain()->first_users_frame(frames);
    return own != frames.end() ? std::optional(*own) : std::nullopt;
}

Dim3 dim3_in(pugi::xml_node node) {
    return {node.child("x").text().as_uint(), node.child("y").text().as_uint(), node.child("z").text().as_uint()};
}

std::string describe_what(pugi::xml_node record) {
    const pugi::xml_node what = record.child("what");
    if (!what.child("api").empty())
        return std::string(what.child_value("api")) + " failed with " + what.child_value("error") + " (" +
               what.child_value("message") + ")";
    std::string text = what.child_value(what.child("text").empty() ? "exception" : "text");
    if (!what.child("type").empty()) text.append(": ").append(what.child_value("type"));
    return text.empty() ? record.child_value("kind") : text;
}

SanitizerRecord record_in(pugi::xml_node node) {
    const pugi::xml_node what = node.child("what");
    const std::optional<mi::Frame> on_host = first_own_frame(frames_in(node.child("hostStack")));
    SanitizerRecord record{.what = describe_what(node),
                           .address = mi::to_number<std::uint64_t>(what.child_value("address"), 16)};
    // Only Python's frames have no address.
    for (const pugi::xml_node frame : node.child("hostStack").children("frame")) {
        if (frame.child("pc").empty() && frame_in(frame).source) record.python_frames.push_back(frame_in(frame));
    }
    if (const pugi::xml_node who = node.child("who"); !who.empty())
        record.thread = GpuThread{.block = dim3_in(who.child("blockIdx")), .thread = dim3_in(who.child("threadIdx"))};
    for (const pugi::xml_node side : what.children()) {
        if (side.child("where").empty()) continue;
        record.sides.push_back({lower_case(side.child_value("direction")), frame_in(side.child("where"))});
    }
    if (!record.sides.empty()) {
        record.kind = SanitizerRecord::Kind::race;
        record.frame = record.sides.front().frame;
    } else if (node.child("where").empty()) {
        if (!what.child("api").empty()) record.kind = SanitizerRecord::Kind::api_error;
        record.is_failed_allocation = is_failed_cuda_allocation(what.child_value("api"), what.child_value("error"));
        record.frame = on_host.value_or(mi::Frame{});
    } else {
        const mi::Frame innermost = frame_in(node.child("where"));
        record.frame = first_own_frame(frames_in(node.child("deviceStack"), {innermost}))
                           .value_or(mi::Frame{.function = innermost.function});
        record.launch = on_host;
    }
    return record;
}

bool is_echo(pugi::xml_node what, const std::vector<SanitizerRecord>& earlier) {
    // After a kernel's fault, every call returns one of these.
    constexpr int first_sticky_error = 700;
    constexpr int last_sticky_error = 719;
    const std::string_view call = what.child_value("api");
    const int result = what.child("result").text().as_int();
    if (result >= first_sticky_error && result <= last_sticky_error)
        return !std::ranges::all_of(earlier, &SanitizerRecord::is_failed_allocation);
    return (call == "cudaGetLastError" || call == "cudaPeekAtLastError") && !earlier.empty() &&
           earlier.back().what.find(what.child_value("error")) != std::string::npos;
}

/// The tool's own failures show only in its log, beside a report that looks clean.
std::string complaint_in(std::string_view log) {
    std::istringstream lines{std::string(log)};
    for (std::string line; std::getline(lines, line);) {
        const std::string_view text = mi::trim(std::string_view(line).substr(std::min(line.find(' '), line.size())));
        const bool is_error = text.starts_with("Error: ") || text.starts_with("Internal Sanitizer Error");
        // Two of these errors are about the program, and not about the tool.
        if (is_error && !text.starts_with("Error: Race") && !text.starts_with("Error: process didn't terminate"))
            return std::string(text);
    }
    return {};
}

/// Only the log has this, on the line after "Address 0x10 is out of bounds".
std::string nearest_allocation(std::string_view log, std::uint64_t address) {
    const std::size_t at = log.find(fmt::format(" {:#x} is ", address));
    const std::size_t next_line = log.find('\n', at);
    if (next_line == std::string_view::npos) return {};
    const std::string_view line = log.substr(next_line, log.find('\n', next_line + 1) - next_line);
    return std::string(mi::trim(text_between(line, " and is ", "\n")));
}

SanitizerReport read_sanitizer_report(std::string_view xml, std::string_view log) {
    pugi::xml_document document;
    const bool is_whole = document.load_buffer(xml.data(), xml.size());
    pugi::xml_node root = document.child("ComputeSanitizerOutput");
    if (!is_whole) root.remove_child(root.last_child());

    SanitizerReport report{.trouble = complaint_in(log)};
    if (report.trouble.empty() && (!is_whole || root.empty())) report.trouble = "Its report is missing or cut short.";
    std::size_t count = 0;
    for (const pugi::xml_node node : root.children("record")) {
        if (++count >= most_sanitizer_records) report.reached_limit = most_sanitizer_records;
        if (!is_echo(node.child("what"), report.records)) report.records.push_back(record_in(node));
    }
    for (SanitizerRecord& record : report.records) {
        if (record.address) record.nearest_allocation = nearest_allocation(log, *record.address);
    }
    return report;
}

class ComputeSanitizer final : public Sanitizer {
public:
    std::string_view name() const override { return "compute-sanitizer"; }
    std::vector<std::string> tools() const override { return {"memcheck", "racecheck", "initcheck", "synccheck"}; }

    std::string find(const std::string& debugger_path, const SearchPlaces& places) const override {
        std::string beside = std::filesystem::path(debugger_path).parent_path() / name();
        if (!debugger_path.empty() && is_executable(beside)) return beside;
        if (const std::optional<std::string> path = find_cuda_tool(std::string(name()), places)) return *path;
        throw Error(ErrorId::launch_failed,
                    fmt::format("{} is not {}. Install it with the CUDA Toolkit.", name(), cuda_places));
    }

    std::vector<std::string> tool_arguments(const std::string& tool) const override { return {"--tool", tool}; }

    std::vector<std::string> report_arguments(const std::string& folder) const override {
        return {"--xml",
                "--save",
                folder + "/report.xml",
                "--log-file",
                folder + "/log",
                "--print-limit",
                std::to_string(most_sanitizer_records)};
    }

    std::vector<std::string> arguments_to_ignore_api_errors() const override { return {"--report-api-errors", "no"}; }

    SanitizerReport read_report(const std::string& folder) const override {
        return read_sanitizer_report(read_file(folder + "/report.xml").value_or(""),
                                     read_file(folder + "/log").value_or(""));
    }

    std::string_view how_to_get_lines() const override { return "build with -g and -lineinfo for that."; }
};

}  // namespace

const Sanitizer& compute_sanitizer() {
    static const ComputeSanitizer sanitizer;
    return sanitizer;
}

}  // namespace gpudap::backend
