#include "cli/triage/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/exit_code.hpp"
#include "cli/printable.hpp"

namespace gpudap::cli {
namespace {

struct OutcomeTraits {
    const char* name;
    int exit_code;
    JunitCase::Result result;
};

constexpr std::array<OutcomeTraits, 6> outcome_traits{{
    {"clean", exit_success, JunitCase::Result::passed},
    {"inconclusive", exit_inconclusive, JunitCase::Result::error},
    {"hang", exit_hang, JunitCase::Result::failed},
    {"failed", exit_failure, JunitCase::Result::failed},
    {"error", exit_bad_input, JunitCase::Result::error},
    {"fault", exit_fault, JunitCase::Result::failed},
}};

const OutcomeTraits& traits_of(Outcome outcome) {
    return outcome_traits.at(static_cast<std::size_t>(outcome));
}

std::string stack_as_text(const json::Field& stack) {
    std::string text = "\n" + stack["thread"].string() + "\n";
    int level = 0;
    for (const json::Field& frame : stack["frames"].items()) {
        text += fmt::format("  #{} {}", level++, frame["shortName"].string_or(frame["function"].string()));
        if (frame["source"].present())
            text += fmt::format(" at {}:{}", frame["source"]["path"].string(), frame["line"].integer());
        text += "\n";
        for (const json::Field& local : frame["locals"].items())
            text += fmt::format("      {} = {}\n", local["name"].string(), local["value"].string());
    }
    if (stack["totalFrames"].count_or(0) > level) text += "  ... and more frames\n";
    return text;
}

}  // namespace

const char* to_string(Outcome outcome) {
    return traits_of(outcome).name;
}

int exit_code_of(Outcome outcome) {
    return traits_of(outcome).exit_code;
}

json::Json new_report(const std::string& subject, Outcome outcome, const std::string& summary) {
    const json::Json none = json::Json::array();
    return {
        {"format", report_format}, {"version", report_version}, {"subject", subject}, {"outcome", to_string(outcome)},
        {"summary", summary},      {"findings", none},          {"stacks", none},     {"notes", none}};
}

Outcome outcome_of(const json::Field& report) {
    const std::string name = report["outcome"].string();
    const auto* const found = std::ranges::find(outcome_traits, name, &OutcomeTraits::name);
    if (found == outcome_traits.end()) report["outcome"].reject(R"(an outcome, such as "fault")");
    return static_cast<Outcome>(found - outcome_traits.begin());
}

std::string groups_to_text(const json::Field& job) {
    std::string text;
    for (const json::Field& group : job["groups"].items()) {
        const bool has_only_ranks = job["rankCount"].present() && !group["others"].present();
        text += printable(fmt::format("== {}{}{}", group["name"].string(),
                                      has_only_ranks ? fmt::format(" of {}", job["rankCount"].count()) : "",
                                      group["example"].present() ? ", as in " + group["example"].string() : ""));
        text += "\n" + to_text(group["report"]) + "\n";
    }
    if (!text.empty()) text.pop_back();
    return text;
}

std::string to_text(const json::Field& report) {
    std::string text = fmt::format("{}: {}\n", report["outcome"].string(), report["subject"].string());
    if (report["groups"].present()) {
        text += report["summary"].string() + "\n";
        for (const json::Field& note : report["notes"].items()) text += "\n" + note.string() + "\n";
        return printable_lines(text) + "\n" + groups_to_text(report);
    }
    const std::vector<json::Field> findings = report["findings"].items();
    const std::string summary = report["summary"].string();
    if (findings.empty() || !findings.front()["text"].string().starts_with(summary)) text += summary + "\n";
    for (const json::Field& finding : findings)
        text += (&finding == findings.data() ? "" : "\n") + finding["text"].string() + "\n";
    for (const json::Field& stack : report["stacks"].items()) text += stack_as_text(stack);
    if (report["where"].present()) text += "\n" + report["where"].string() + "\n";
    for (const json::Field& note : report["notes"].items()) text += "\n" + note.string() + "\n";
    return printable_lines(text);
}

JunitCase to_junit(const json::Field& report, std::string name) {
    // CI shows the cases of all its reports together, and may keep only one of each name.
    if (report["sanitizer"].present()) name += " (" + report["sanitizer"].string() + ")";
    return {std::move(name), traits_of(outcome_of(report)).result, report["summary"].string(), to_text(report),
            report["output"].string_or("")};
}

}  // namespace gpudap::cli
