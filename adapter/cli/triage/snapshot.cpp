#include "cli/triage/snapshot.hpp"

#include "base/error.hpp"
#include "dap/handles.hpp"
#include "debugger/run/stop.hpp"

namespace gpudap::cli {
namespace {

using json::Json;

constexpr int most_frames_listed = 32;
constexpr int most_frames_with_locals = 8;
constexpr int focus_thread_id = static_cast<int>(dap::gpu_focus_id);

/// The system's libraries may have debug information too.
bool is_users_frame(const Json& frame) {
    const std::string path = frame.value("source", Json::object()).value("path", "");
    return path.starts_with('/') && !path.starts_with("/usr/") && !path.ends_with(".stub.c");
}

Json read_locals(const Asker& ask, const Json& frame) {
    Json locals = Json::array();
    const Json scopes = ask("scopes", {{"frameId", frame["id"]}})["scopes"];
    for (const Json& scope : scopes) {
        if (scope.value("presentationHint", "") != "locals") continue;
        const Json variables = ask("variables", {{"variablesReference", scope["variablesReference"]}})["variables"];
        for (const Json& each : variables)
            locals.push_back({{"name", each["name"]}, {"type", each.value("type", "")}, {"value", each["value"]}});
    }
    return locals;
}

Json read_stack(const Asker& ask, const Json& thread) {
    const Json trace = ask("stackTrace", {{"threadId", thread["id"]}, {"levels", most_frames_listed}});
    Json stack = {{"thread", thread["name"]},
                  {"onGpu", thread["id"] == focus_thread_id},
                  {"totalFrames", trace["totalFrames"]},
                  {"frames", Json::array()}};
    int opened = 0;
    for (const Json& frame : trace["stackFrames"]) {
        Json& listed = stack["frames"].emplace_back(Json{{"function", frame["name"]}});
        if (frame.contains("source"))
            listed.update({{"source", {{"path", frame["source"]["path"]}}}, {"line", frame["line"]}});
        if (is_users_frame(frame) && opened++ < most_frames_with_locals) listed["locals"] = read_locals(ask, frame);
    }
    return stack;
}

/// Gives false if no kernel is running.
bool look_at_gpu(const Asker& ask, Json& report) {
    try {
        if (ask("gpu/kernels", Json::object())["kernels"].empty()) return false;
    } catch (const Error&) {
        // It is plain gdb.
        return false;
    }
    report["where"] = ask("evaluate", {{"expression", "gpu where"}, {"context", "repl"}})["result"];
    return true;
}

Json diagnose_stop(const Asker& ask) {
    try {
        Json why = ask("gpu/why", Json::object());
        const std::string text = why["text"];
        // Nobody will.
        why["text"] = text.substr(0, text.find("\nIf you continue"));
        return why["kind"] == "nothing" ? Json() : why;
    } catch (const Error&) {
        return {};
    }
}

Json describe_signal(const Json& stop, const Json& stacks) {
    Json finding = {{"kind", "signal"}, {"name", stop.value("description", "")}, {"text", stop.value("text", "")}};
    for (const Json& frame : stacks.empty() ? Json::array() : stacks.front()["frames"]) {
        if (!is_users_frame(frame)) continue;
        finding.update({{"function", frame["function"]}, {"source", frame["source"]}, {"line", frame["line"]}});
        break;
    }
    return finding;
}

}  // namespace

void take_snapshot(const Asker& ask, const Json& stop, Json& report) {
    const Json why = diagnose_stop(ask);
    const bool is_failure = stop["reason"] == "exception";
    const bool is_explained = !why.is_null() && (why["kind"] != "barrier" || !is_failure);
    if (is_explained) report["findings"].push_back(why);
    try {
        if (look_at_gpu(ask, report) && !is_failure) ask("gpu/focus", is_explained ? why["thread"] : Json::object());
        const Json threads = ask("threads", nullptr)["threads"];
        for (const Json& thread : threads) {
            // The main thread shows what the host waits for.
            const bool is_wanted =
                thread["id"] == stop["threadId"] || thread["id"] == 1 || thread["id"] == focus_thread_id;
            if (!is_wanted) continue;
            Json& stacks = report["stacks"];
            stacks.insert(is_failure && thread["id"] == stop["threadId"] ? stacks.begin() : stacks.end(),
                          read_stack(ask, thread));
        }
    } catch (const Error& error) {
        report["notes"].push_back(std::string("Not all could be read: ") + error.what());
    }
    if (is_failure && !is_explained && stop["description"] != debugger::failed_resume_summary)
        report["findings"].push_back(describe_signal(stop, report["stacks"]));
}

}  // namespace gpudap::cli
