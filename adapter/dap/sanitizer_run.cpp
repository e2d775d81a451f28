#include "dap/sanitizer_run.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "backend/sanitizer.hpp"
#include "dap/gpu_json.hpp"
#include "dap/local_target.hpp"
#include "dap/session.hpp"
#include "gpu/diagnosis/findings.hpp"

namespace gpudap::dap {
namespace {

void use_editors_paths(SourcePaths& paths, backend::SanitizerRecord& record) {
    const auto convert = [&paths](mi::Frame& frame) {
        if (frame.source) frame.source->file = paths.to_editor(frame.source->file);
    };
    convert(record.frame);
    if (record.launch) convert(*record.launch);
    for (backend::SanitizerRecord::RaceSide& side : record.sides) convert(side.frame);
}

void send_finding(Session& session, const gpu::Finding& finding) {
    for (const gpu::Finding::Line& line : finding.lines) {
        protocol::OutputEvent event{"stderr", line.text + "\n"};
        if (line.source) {
            event.source = session.sources().describe_as_named(line.source->file);
            event.line = session.client().to_client_line(line.source->line);
        }
        if (&line == finding.lines.data())
            event.data = std::make_shared<json::Json>(json::Json{{"finding", encode_finding(session, finding)}});
        session.outbox().send(std::move(event));
    }
}

}  // namespace

SanitizerRun::SanitizerRun(std::string tool, debugger::Target target, const std::string& debugger_path)
    : tool_(std::move(tool)),
      target_(std::move(target)),
      sanitizer_(backend::require_sanitizer(resolve_executable(debugger_path, target_), search_places(target_))) {}

std::string SanitizerRun::description() const {
    return fmt::format("Running {} under {} --tool {}, with no debugger.", target_.program, sanitizer_, tool_);
}

std::string SanitizerRun::script() const {
    debugger::Target wrapped = target_;
    wrapped.program = sanitizer_;
    wrapped.arguments.clear();
    for (std::string& word : backend::sanitizer_arguments(tool_, folder_ / "report.xml", folder_ / "log"))
        wrapped.arguments.push_back({std::move(word)});
    wrapped.arguments.push_back({target_.program});
    wrapped.arguments.insert(wrapped.arguments.end(), target_.arguments.begin(), target_.arguments.end());
    return shell_script(wrapped);
}

void SanitizerRun::report(Session& session) const {
    backend::SanitizerReport found = backend::read_sanitizer_report(read_file(folder_ / "report.xml").value_or(""),
                                                                    read_file(folder_ / "log").value_or(""));
    for (backend::SanitizerRecord& record : found.records) use_editors_paths(session.sources().paths(), record);
    const std::vector<gpu::Finding> findings = gpu::gather_findings(found.records, tool_);
    session.outbox().flush_program_output();
    for (const gpu::Finding& finding : findings) send_finding(session, finding);

    std::string verdict =
        fmt::format("{} found {}.", tool_, findings.empty() ? "nothing" : gpu::count_of(findings.size(), "mistake"));
    if (found.reached_limit)
        verdict += fmt::format(" It lists only the first {} errors, so there may be more.",
                               gpu::with_commas(backend::most_sanitizer_records));
    if (!found.trouble.empty()) verdict = fmt::format("{} did not check the whole run. {}", tool_, found.trouble);
    protocol::OutputEvent summary{"stderr", verdict + "\n"};
    summary.data =
        std::make_shared<json::Json>(json::Json{{"sanitizer", {{"tool", tool_}, {"complete", found.trouble.empty()}}}});
    session.outbox().send(std::move(summary));
}

}  // namespace gpudap::dap
