#include "cli/triage/examination.hpp"

#include <fmt/format.h>

#include <csignal>
#include <iostream>
#include <list>

#include "cli/replay/local_client.hpp"
#include "cli/triage/report.hpp"
#include "cli/triage/snapshot.hpp"
#include "mi/text.hpp"

namespace gpudap::cli {
namespace {

using json::Json;

/// From a timeout or a signal to a finished report.
constexpr std::chrono::seconds report_patience{60};
constexpr std::size_t most_output_kept = 4096;

class Examiner {
public:
    explicit Examiner(const Examination& examination)
        : examination_(examination),
          // The keys go past DAP, whose JSON cannot hold an argument that is not UTF-8.
          client_([&examination](EventLoop& loop, const dap::LaunchConfig& /*given*/) {
              return dap::user_connector()(loop, dap::LaunchConfig::decode({&examination.keys, "arguments"}));
          }),
          report_(new_report(examination.subject, Outcome::clean, "")) {}

    Json run() {
        try {
            start();
            follow();
        } catch (const std::exception& error) {
            if (cut_short_) report_["notes"].push_back(error.what());
            if (cut_short_) conclude_cut_short();
            if (!cut_short_) conclude(Outcome::error, std::string(mi::trim(error.what())));
        }
        patience_.cancel();
        timeout_.cancel();
        if (!output_.empty()) report_["output"] = output_;
        return report_;
    }

private:
    bool has(const char* key) const { return examination_.keys.contains(key); }

    void conclude(Outcome outcome, const std::string& summary) {
        report_.update({{"outcome", to_string(outcome)}, {"summary", summary.substr(0, summary.find('\n'))}});
        if (summary.find('\n') != std::string::npos && report_["findings"].empty())
            report_["notes"].push_back(summary.substr(summary.find('\n') + 1));
    }

    void conclude_cut_short() {
        if (cut_short_ == Outcome::hang) conclude(Outcome::hang, "The program was still running at the timeout.");
        if (cut_short_ != Outcome::hang) conclude(Outcome::inconclusive, "The run was interrupted.");
    }

    void start() {
        // A replay waits on nothing, and is over when the loop runs dry.
        for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
            if (!has("replay")) signals_.emplace_back(client_.loop(), number, [this] { on_signal(); });
        }
        ask("initialize", Json::object());
        ask("launch", Json::object());
        if (examination_.timeout && !has("replay"))
            timeout_.start(*examination_.timeout, [this] { cut_short(Outcome::hang); });
        ask("configurationDone", nullptr);
    }

    void on_signal() {
        if (cut_short_ == Outcome::inconclusive) give_up();
        cut_short(Outcome::inconclusive);
    }

    void cut_short(Outcome outcome) {
        if (cut_short_) return;
        cut_short_ = outcome;
        patience_.start(report_patience, [this] { give_up(); });
        client_.wake();
    }

    void give_up() {
        has_given_up_ = true;
        client_.wake();
    }

    void wait() {
        if (has_given_up_) throw Error(ErrorId::cancelled, "The debugger did not answer in time.");
        if (!client_.wait()) throw Error(ErrorId::not_recorded, "The recording ends with the program running.");
    }

    /// Gives the response's body. Throws Error.
    Json ask(const std::string& command, Json arguments) {
        const int seq = client_.send(command, std::move(arguments));
        for (;; wait()) {
            const std::optional<Json> response = client_.take_response(seq);
            take_events();
            if (!response) continue;
            if (response->at("success") == true) return response->value("body", Json::object());
            throw Error(ErrorId::debugger_refused, response->value("message", ""));
        }
    }

    void take_events() {
        for (const Json& message : client_.take_messages()) {
            const std::string event = message.value("event", "");
            if (event == "output") on_output(message["body"]);
            if (event == "stopped") stop_ = message["body"];
            if (event == "exited") report_["exitCode"] = message["body"]["exitCode"];
            is_terminated_ = is_terminated_ || event == "terminated";
        }
    }

    void on_output(const Json& body) {
        const std::string text = body["output"];
        if (body["category"] == "stderr") {
            // Any that explains a stop or a finding is in the report already.
            last_warning_ = mi::trim(text);
            const Json data = body.value("data", Json::object());
            if (data.contains("finding")) report_["findings"].push_back(data["finding"]);
            if (data.contains("sanitizer")) is_sanitized_ = data["sanitizer"]["complete"];
            return;
        }
        std::cerr << text << std::flush;
        if (body["category"] != "stdout") return;
        output_ += text;
        output_.erase(0, output_.size() - std::min(output_.size(), most_output_kept));
    }

    void follow() {
        for (bool has_asked_to_stop = false; !is_terminated_;) {
            if (const std::optional<Json> stop = std::exchange(stop_, std::nullopt)) {
                if (judge(*stop)) return;
                ask("continue", {{"threadId", stop->at("threadId")}});
            } else if (cut_short_ && !std::exchange(has_asked_to_stop, true)) {
                client_.send(has("sanitizer") ? "terminate" : "pause", {{"threadId", 1}});
            } else {
                wait();
                take_events();
            }
        }
        judge_end();
    }

    /// False if the program should run on.
    bool judge(const Json& stop) {
        const bool is_failure = stop["reason"] == "exception";
        const bool is_look = has("coreFile") || (has("pid") && !examination_.timeout);
        if (!is_failure && !is_look && !cut_short_ && stop["reason"] != "pause") return false;

        take_snapshot([this](const std::string& command, Json arguments) { return ask(command, std::move(arguments)); },
                      stop, report_);
        const Json& findings = report_["findings"];
        if (is_failure) {
            conclude(findings.empty() ? Outcome::error : Outcome::fault,
                     findings.empty() ? stop.value("text", "") : findings[0].value("text", ""));
        } else if (cut_short_) {
            conclude_cut_short();
        } else if (!findings.empty()) {
            conclude(Outcome::hang, findings[0]["text"]);
        } else {
            conclude(Outcome::inconclusive, "No fault is seen, and no thread that waits for another at a barrier.");
        }
        return true;
    }

    void judge_end() {
        const int exit_code = report_.value("exitCode", 0);
        if (has("sanitizer") && (is_sanitized_ || !report_["findings"].empty()))
            report_["notes"].push_back(last_warning_);
        if (!report_["findings"].empty()) {
            conclude(Outcome::fault, report_["findings"][0]["text"]);
        } else if (cut_short_ && has("sanitizer")) {
            conclude_cut_short();
            report_["notes"].push_back("To see where it stands, run it without --sanitizer.");
        } else if (!report_.contains("exitCode") || (has("sanitizer") && !is_sanitized_)) {
            conclude(Outcome::error, last_warning_.empty() ? "The debugger has ended." : last_warning_);
        } else if (exit_code != 0) {
            conclude(Outcome::failed,
                     fmt::format("The program exited with code {}, and no fault was seen.", exit_code));
        } else {
            conclude(Outcome::clean, "The program exited with code 0, and no fault was seen.");
        }
        if (report_.contains("exitCode") && examination_.keys.value("sanitizer", "") != "memcheck" &&
            report_["findings"].empty())
            report_["notes"].push_back(
                "A small overrun usually stays inside mapped memory, and shows only under --sanitizer memcheck.");
    }

    const Examination& examination_;
    LocalClient client_;
    std::list<SignalWatch> signals_;
    Timer timeout_{client_.loop()};
    Timer patience_{client_.loop()};
    Json report_;
    std::optional<Json> stop_;
    /// What the timeout or a signal makes of a run that shows nothing worse.
    std::optional<Outcome> cut_short_;
    std::string output_;
    std::string last_warning_;
    bool is_terminated_ = false;
    bool is_sanitized_ = false;
    bool has_given_up_ = false;
};

}  // namespace

void examine(const Examination& examination, const std::function<void(Json)>& on_report) {
    Examiner examiner(examination);
    on_report(examiner.run());
}

}  // namespace gpudap::cli
