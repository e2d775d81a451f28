#include "cli/triage/dump_examination.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <map>
#include <set>

#include "backend/registry.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/triage/examiner.hpp"
#include "cli/triage/interruptions.hpp"
#include "cli/triage/job_report.hpp"
#include "mi/text.hpp"
#include "os/process_tree.hpp"
#include "session/launch/local_target.hpp"

namespace gpudap::cli {
namespace {

using json::Json;
namespace fs = std::filesystem;

constexpr std::chrono::milliseconds dump_poll_interval{100};
constexpr int most_dump_polls = 400;

Json examine_dump(const Examination& plan, const std::string& file) {
    Examination one{.subject = file, .keys = {{"coreFile", file}, {"onApiError", "ignore"}}};
    if (plan.keys.contains("debuggerPath")) one.keys["debuggerPath"] = plan.keys["debuggerPath"];
    if (plan.keys.contains("program") && plan.dump_folder.empty()) one.keys["program"] = plan.keys["program"];
    Json report;
    examine(one, [&report](Json made) { report = std::move(made); });
    return report;
}

/// The first to be written comes first.
std::vector<fs::path> files_in(const std::string& folder) {
    std::set<std::pair<fs::file_time_type, fs::path>> sorted;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
        sorted.emplace(entry.last_write_time(ignored), entry.path());
    std::vector<fs::path> files;
    files.reserve(sorted.size());
    for (const auto& [time, path] : sorted) files.push_back(path);
    return files;
}

/// Dumps and pipes end in the id of their process.
int process_of(const fs::path& file) {
    const std::string name = file.filename();
    return mi::to_number<int>(name.substr(name.rfind('.') + 1)).value_or(0);
}

/// Many runs and machines may share the folder, and none must replace another's dump.
std::string unique_dump_prefix() {
    std::array<char, 256> host{};
    ::gethostname(host.data(), host.size() - 1);
    return fmt::format("core.{:%Y%m%d-%H%M%S}.{}-{}.", fmt::gmtime(std::time(nullptr)), host.data(), ::getpid());
}

class DumpingRun {
public:
    explicit DumpingRun(const Examination& plan)
        : plan_(plan),
          program_(loop_, with_dump_variables(), std::cerr,
                   {.on_started = [this] { interruptions_.start_timeout(plan_.timeout); },
                    .on_concluded = [this] { loop_.stop(); },
                    .on_child_event = [this](const session::Event& event) { on_child_event(event); }}) {}

    Json run() {
        program_.start();
        if (!program_.is_concluded()) loop_.run();
        interruptions_.end();
        if (session::ChildWatcher* const watcher = program_.session().children()) watcher->catch_up();
        Json own = program_.final_report("The program did not end in time.");
        run_to_end(loop_, program_.shut_down());
        const bool has_dumps = add_dumps();
        for (const session::ChildKilled& child : killed_) {
            if (!dumped_.contains(child.process.id)) job_.add(child);
        }
        // The driver aborts a process after its dump, and a launcher then fails.
        if (const std::optional<Outcome> cut = interruptions_.cut_outcome(); cut || has_dumps) {
            own["findings"].clear();
            conclude_cut_short(own, cut.value_or(Outcome::inconclusive));
        }
        Json report = job_.finish(std::move(own), has_dumps);
        program_.session().secrets().mask_strings(report);
        return report;
    }

private:
    Examination with_dump_variables() const {
        backend::EnvironmentChanges variables;
        backend::ask_for_dumps(variables, session::search_places({}), fs::absolute(plan_.dump_folder) / prefix_,
                               pipes_ / "pipe.");
        // Python then prints its stack as the driver aborts it.
        variables["PYTHONFAULTHANDLER"] = "1";
        Examination run = plan_;
        run.keys["noDebug"] = true;
        for (const auto& [name, value] : variables) run.keys["env"][name] = value.value_or("");
        return run;
    }

    void on_child_event(const session::Event& event) {
        if (const auto* const killed = std::get_if<session::ChildKilled>(&event)) killed_.push_back(*killed);
        const auto* const held = std::get_if<session::ChildHeld>(&event);
        if (held == nullptr) return;
        processes_[held->process.id] = held->process;
        program_.session().children()->let_go(held->process.id);
        if (!backend::writes_dumps(held->driver))
            job_.add(
                session::ProcessUnwatched{held->process, "Its driver writes no such dumps. Run it without --dumps."});
    }

    void trigger_dumps(Outcome outcome) {
        const std::vector<fs::path> pipes = files_in(pipes_.path());
        const auto has_pipe = [&pipes](int id) { return std::ranges::count(pipes, id, process_of) > 0; };
        for (const auto& [id, process] : processes_) {
            if (os::status_of(id).alive && (process.rank || has_pipe(id))) running_at_cut_.insert(id);
        }
        // Each process ends with its dump, and its launcher would then kill the others in the middle of theirs.
        for (const fs::path& pipe : pipes) {
            const int parent = os::status_of(process_of(pipe)).parent;
            if (!has_pipe(parent)) suspend_ancestors_from(parent);
        }
        for (const fs::path& pipe : pipes) {
            const Descriptor end(::open(pipe.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
            if (::write(end.get(), "1\n", 2) > 0) triggered_.push_back(process_of(pipe));
        }
        await_dumps(outcome, most_dump_polls);
    }

    /// The adapter's own child is the warden, which must stay awake.
    void suspend_ancestors_from(int process) {
        for (int parent = os::status_of(process).parent; parent > 1 && parent != ::getpid();
             parent = os::status_of(process).parent) {
            if (os::is_descendant_of(process, ::getpid()) && suspended_.insert(process).second)
                ::kill(process, SIGSTOP);
            process = parent;
        }
    }

    /// Only the end of its process tells that a dump is whole.
    void await_dumps(Outcome outcome, int polls_left) {
        if (polls_left == 0 || std::ranges::none_of(triggered_, [](int each) { return os::status_of(each).alive; })) {
            for (const int process : suspended_) ::kill(process, SIGCONT);
            program_.cut_short(outcome);
        } else {
            next_poll_.start(dump_poll_interval, [this, outcome, polls_left] { await_dumps(outcome, polls_left - 1); });
        }
    }

    bool add_dumps() {
        const Outcome cut = interruptions_.cut_outcome().value_or(Outcome::inconclusive);
        for (const fs::path& file : files_in(plan_.dump_folder)) {
            if (!file.filename().string().starts_with(prefix_)) continue;
            const int id = process_of(file);
            dumped_.insert(id);
            Json report = examine_dump(plan_, file);
            const bool was_triggered = std::ranges::count(triggered_, id) > 0;
            const Outcome seen = outcome_of({&report, "report"});
            if (was_triggered && seen != Outcome::fault) {
                if (seen == Outcome::error) report["notes"].push_back(report["summary"]);
                conclude_cut_short(report, cut);
            } else if (seen != Outcome::fault) {
                // Unasked, the driver writes a dump only at a fault.
                report["notes"].push_back(report["summary"]);
                conclude(report, Outcome::fault,
                         "The GPU has faulted, but its dump does not show where. Run it without --dumps.");
            }
            job_.add(processes_.contains(id) ? processes_[id] : session::JobProcess{id}, std::move(report));
        }
        for (const int id : running_at_cut_) {
            if (dumped_.contains(id)) continue;
            Json report = new_report(processes_[id].name(), cut, "");
            conclude_cut_short(report, cut);
            report["notes"].push_back("Its driver wrote no dump, as when no kernel runs.");
            job_.add(processes_[id], std::move(report));
            dumped_.insert(id);
        }
        return !dumped_.empty();
    }

    const Examination& plan_;
    const std::string prefix_ = unique_dump_prefix();
    PrivateFolder pipes_;
    EventLoop loop_;
    Examiner program_;
    Interruptions interruptions_{loop_, [this](Outcome outcome) { trigger_dumps(outcome); }};
    Timer next_poll_{loop_};
    JobReport job_;
    std::map<int, session::JobProcess> processes_;
    std::vector<session::ChildKilled> killed_;
    std::set<int> running_at_cut_;
    std::vector<int> triggered_;
    std::set<int> dumped_;
    std::set<int> suspended_;
};

}  // namespace

std::vector<std::string> find_many_dumps(const std::vector<std::string>& paths) {
    const auto is_hosts = [](const std::string& path) {
        return backend::inspect_file(path).type == backend::FileKind::Type::host_core;
    };
    std::error_code ignored;
    const auto is_folder = [&ignored](const std::string& path) { return fs::is_directory(path, ignored); };
    const bool is_pair = paths.size() == 2 && std::ranges::count_if(paths, is_hosts) == 1;
    if ((paths.size() < 2 || is_pair) && std::ranges::none_of(paths, is_folder)) return {};
    std::vector<std::string> files;
    for (const std::string& path : paths) {
        const std::size_t count_before = files.size();
        if (!is_folder(path)) files.push_back(path);
        for (const fs::path& file : files_in(path)) {
            if (fs::is_regular_file(file, ignored) &&
                (file.extension() == ".gz" || backend::inspect_file(file).is_core()))
                files.push_back(file);
        }
        if (files.size() == count_before)
            throw Error(
                ErrorId::invalid_request,
                "There is no core dump in " + path + ". If they are compressed, and not with gzip, unpack them first.");
    }
    return files;
}

Json examine_dumps(const Examination& plan, const std::vector<std::string>& files) {
    JobReport job;
    for (const std::string& file : files) job.add(fs::path(file).filename().string(), examine_dump(plan, file));
    return job.finish(plan.subject);
}

Json run_for_dumps(const Examination& plan) {
    std::error_code error;
    fs::create_directories(plan.dump_folder, error);
    if (error || ::access(plan.dump_folder.c_str(), W_OK) != 0)
        throw Error(ErrorId::invalid_request,
                    fmt::format("Cannot write dumps into {}: {}. Choose another folder for --dumps.", plan.dump_folder,
                                error ? error.message() : system_message()));
    if (fs::absolute(plan.dump_folder).string().find('%') != std::string::npos)
        throw Error(ErrorId::invalid_request,
                    "The driver gives '%' a meaning in a dump's path. Choose another folder for --dumps.");
    return DumpingRun(plan).run();
}

}  // namespace gpudap::cli
