#include "session/launch/sanitizer_run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backend/registry.hpp"
#include "gpu/diagnosis/findings.hpp"
#include "gpu/threads/index_set.hpp"
#include "session/launch/local_target.hpp"

namespace gpudap::session {
namespace {

void use_editors_paths(SourcePaths& paths, backend::SanitizerRecord& record) {
    const auto convert = [&paths](mi::Frame& frame) {
        if (frame.source) frame.source->file = paths.to_editor(frame.source->file);
    };
    convert(record.frame);
    if (record.launch) convert(*record.launch);
    for (backend::SanitizerRecord::RaceSide& side : record.sides) convert(side.frame);
}

}  // namespace

SanitizerRun::SanitizerRun(std::string tool, debugger::Target target, const std::string& debugger_path)
    : tool_(std::move(tool)),
      target_(std::move(target)),
      sanitizer_(backend::sanitizer_for(tool_)),
      path_(sanitizer_.find(resolve_executable(debugger_path, target_), search_places(target_))) {}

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
    wrapped.arguments.push_back({target_.program});
    wrapped.arguments.insert(wrapped.arguments.end(), target_.arguments.begin(), target_.arguments.end());
    return shell_script(wrapped);
}

SanitizerFinished SanitizerRun::read_report(SourcePaths& paths) const {
    backend::SanitizerReport found = sanitizer_.read_report(folder_.path());
    for (backend::SanitizerRecord& record : found.records) use_editors_paths(paths, record);
    const std::vector<gpu::Finding> findings = gpu::gather_findings(found.records, tool_);
    std::string verdict =
        fmt::format("{} found {}.", tool_, findings.empty() ? "nothing" : gpu::count_of(findings.size(), "mistake"));
    if (found.reached_limit)
        verdict += fmt::format(" It lists only the first {} errors, so there may be more.",
                               gpu::with_commas(*found.reached_limit));
    if (!found.trouble.empty()) verdict = fmt::format("{} did not check the whole run. {}", tool_, found.trouble);
    return {tool_, findings, verdict, found.trouble.empty()};
}

}  // namespace gpudap::session
