// Times a launch, and what an editor asks for after each step.
#include <stdexcept>
#include <string>
#include <vector>

#include "benchmarks/benchmarks.hpp"
#include "benchmarks/raw_debugger.hpp"
#include "benchmarks/timing.hpp"
#include "support/dap_client.hpp"

namespace gpudap::test {
namespace {

struct Walk {
    std::string debugger;
    std::string program;
    std::string arguments;
    std::string source;
    int line = 0;
    int sessions = 0;
};

struct WalkTimes {
    std::vector<double> launches;
    /// From the stop to the locals, and from the step's request to the locals.
    std::vector<double> refreshes;
    std::vector<double> steps;
    double megabytes = 0;
};

Json ask(DapClient& client, const std::string& command, const Json& arguments = nullptr) {
    const Json response = client.response_to(client.send(command, arguments));
    if (response["success"] != true) throw std::runtime_error(response.dump());
    return response.value("body", Json());
}

void refresh(DapClient& client, int thread) {
    ask(client, "threads");
    const Json frames = ask(client, "stackTrace", {{"threadId", thread}, {"levels", 20}})["stackFrames"];
    const Json scopes = ask(client, "scopes", {{"frameId", frames.at(0)["id"]}})["scopes"];
    const Json locals = ask(client, "variables", {{"variablesReference", scopes.at(0)["variablesReference"]}});
    if (locals["variables"].size() < 3) throw std::runtime_error("Too few locals: " + locals.dump());
}

void walk_adapter(const Walk& walk, const std::vector<std::string>& adapter, const Json& config, WalkTimes& times) {
    const Stopwatch launch;
    DapClient client(adapter, {});
    ask(client, "initialize",
        {{"adapterID", "bench"}, {"pathFormat", "path"}, {"linesStartAt1", true}, {"columnsStartAt1", true}});
    ask(client, "launch", config);
    client.take_event("initialized");
    const Json source = {{"path", walk.source}};
    ask(client, "setBreakpoints", {{"source", source}, {"breakpoints", {{{"line", walk.line}}}}});
    ask(client, "configurationDone");
    const int thread = client.take_event("stopped")["threadId"];
    times.launches.push_back(launch.milliseconds());
    ask(client, "setBreakpoints", {{"source", source}, {"breakpoints", Json::array()}});
    refresh(client, thread);
    for (int round = 0; round < timed_rounds; ++round) {
        client.take_messages();
        const Stopwatch step;
        client.send("next", {{"threadId", thread}});
        client.take_event("stopped");
        const Stopwatch stop;
        refresh(client, thread);
        times.refreshes.push_back(stop.milliseconds());
        times.steps.push_back(step.milliseconds());
    }
    times.megabytes = std::max(times.megabytes, peak_megabytes(client.pid()));
    ask(client, "disconnect", Json::object());
}

void walk_raw(const Walk& walk, WalkTimes& times) {
    const Stopwatch launch;
    RawDebugger raw(walk.program, walk.arguments, walk.source + ":" + std::to_string(walk.line), "", walk.debugger);
    times.launches.push_back(launch.milliseconds());
    raw.send({"-break-delete"});
    const auto refresh_raw = [&] {
        raw.send({walk.debugger == "gdb" ? "-thread-info"
                                         : "-cuda-focus-query kernel grid block thread device sm warp lane"});
        raw.send({"-stack-list-frames"});
        raw.send({"-stack-list-variables --all-values"});
    };
    refresh_raw();
    for (int round = 0; round < timed_rounds; ++round) {
        const Stopwatch step;
        raw.send({"-exec-next"}, "*stopped");
        const Stopwatch stop;
        refresh_raw();
        times.refreshes.push_back(stop.milliseconds());
        times.steps.push_back(step.milliseconds());
    }
    raw.send({"-interpreter-exec console kill"});
}

void report_walk(const std::string& who, const WalkTimes& times, const WalkTimes& raw) {
    report(who + ": launch to the first stop", median(times.launches), median(raw.launches));
    report(who + ": threads, stack, scopes, locals", median(times.refreshes), median(raw.refreshes));
    report(who + ": the same with the step", median(times.steps), median(raw.steps));
    std::printf("%-52s %8.2f MB\n", (who + ": peak memory").c_str(), times.megabytes);
}

void compare_walks(const std::string& title, const Walk& walk, const std::string& cdt = "") {
    WalkTimes ours;
    WalkTimes theirs;
    WalkTimes raw;
    for (int session = 0; session < walk.sessions; ++session) {
        walk_raw(walk, raw);
        walk_adapter(walk, {built("gpu-dap")},
                     {{"program", walk.program}, {"args", walk.arguments}, {"debuggerPath", walk.debugger}}, ours);
        if (!cdt.empty()) walk_adapter(walk, {"/usr/bin/env", "node", cdt}, {{"program", walk.program}}, theirs);
    }
    report_walk(title, ours, raw);
    if (!cdt.empty()) report_walk("cdt-gdb-adapter", theirs, raw);
}

}  // namespace

void bench_steps(const std::string& samples) {
    const std::string source = samples + "/reduce.cu";
    compare_walks("512 threads", {"cuda-gdb", samples + "/reduce", "4", source, mark(source, "call"), 3});
    compare_walks("A full GPU", {"cuda-gdb", samples + "/reduce", "8192", source, mark(source, "call"), 3});
}

void bench_host(const std::string& /*samples*/) {
    const TemporaryFolder folder;
    const std::string source = fixture("host/walk.cpp");
    const Outcome outcome = run({"c++", "-g", source, "-o", folder / "walk"});
    if (outcome.exit_code != 0) throw std::runtime_error(outcome.errors);
    compare_walks("gpu-dap", {"gdb", folder / "walk", "", source, mark(source, "step"), 7},
                  cdt_file("debugAdapter.js"));
}

}  // namespace gpudap::test
