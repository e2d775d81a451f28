#include "session/launch/sanitizer_run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "backend/registry.hpp"
#include "gpu/diagnosis/findings.hpp"
#include "gpu/threads/index_set.hpp"
#include "session/launch/local_target.hpp"

namespace gpudap::session {
namespace {

bool hides_api_errors(const debugger::Target& target) {
    return target.gpu_options.api_errors == backend::ApiErrors::hide;
}

void use_editors_paths(SourcePaths& paths, backend::SanitizerRecord& record) {
    const auto convert = [&paths](mi::Frame& frame) {
        if (frame.source) frame.source->file = paths.to_editor(frame.source->file);
    };
    convert(record.frame);
    if (record.launch) convert(*record.launch);
    for (mi::Frame& frame : record.python_frames) convert(frame);
    for (backend::SanitizerRecord::RaceSide& side : record.sides) convert(side.frame);
}

}  // namespace

SanitizerRun::SanitizerRun(std::string tool, debugger::Target target, const std::string& debugger_path)
    : tool_(std::move(tool)),
      target_(std::move(target)),
      sanitizer_(backend::sanitizer_for(tool_)),
      path_(sanitizer_.find(resolve_tool(debugger_path, "debuggerPath", target_), search_places(target_))) {}

std::string SanitizerRun::description() const {
    return fmt::format("Running {} under {} {}, with no debugger.", target_.program, path_,
                       fmt::join(sanitizer_.tool_arguments(tool_), " "));
}

std::string SanitizerRun::script() const {
    debugger::Target wrapped = target_;
    wrapped.program = path_;
    wrapped.arguments.clear();
    for (std::string& word : sanitizer_.tool_arguments(tool_)) wrapped.arguments.push_back({std::move(word)});
    for (std::string& word : sanitizer_.report_arguments(folder_.path()))
        wrapped.arguments.push_back({std::move(word)});
    if (hides_api_errors(target_)) {
        for (std::string& word : sanitizer_.arguments_to_ignore_api_errors())
            wrapped.arguments.push_back({std::move(word)});
    }
    wrapped.arguments.push_back({target_.program});
    wrapped.arguments.insert(wrapped.arguments.end(), target_.arguments.begin(), target_.arguments.end());
    return shell_script(wrapped);
}

SanitizerFinished SanitizerRun::read_report(SourcePaths& paths) const {
    backend::SanitizerReport found = sanitizer_.read_report(folder_.path());
    std::erase_if(found.records, [this](const backend::SanitizerRecord& record) {
        return record.kind == backend::SanitizerRecord::Kind::api_error && hides_api_errors(target_);
    });
    for (backend::SanitizerRecord& record : found.records) use_editors_paths(paths, record);
    const std::vector<gpu::Finding> findings = gpu::gather_findings(found.records, tool_);
    const auto mistakes = static_cast<std::size_t>(
        std::ranges::count_if(findings, [](const gpu::Finding& each) { return !each.first.is_failed_allocation; }));
    if (found.reached_limit && mistakes == 0 && found.trouble.empty())
        found.trouble = "Failed calls have filled its report. Run it again with API errors hidden or ignored.";
    std::string verdict = fmt::format("{} found {}.", tool_, mistakes == 0 ? "nothing" : count_of(mistakes, "mistake"));
    if (found.reached_limit)
        verdict +=
            fmt::format(" It lists only the first {} errors, so there may be more.", with_commas(*found.reached_limit));
    if (!found.trouble.empty()) verdict = fmt::format("{} did not check the whole run. {}", tool_, found.trouble);
    return {tool_, findings, verdict, found.trouble.empty()};
}

}  // namespace gpudap::session
