#include "cli/replay/replay_walk.hpp"

#include <fmt/format.h>

#include <optional>
#include <sstream>
#include <utility>

#include "cli/printable.hpp"
#include "cli/replay/local_client.hpp"

namespace gpudap::cli {
namespace {

using json::Json;

/// A recording holds the first range of each stack.
constexpr int frames_shown = 64;

class Walk {
public:
    explicit Walk(std::ostream& out) : out_(out) {}

    bool run(const std::string& file) {
        client_.request("initialize", Json::object());
        Json started = client_.request("launch", {{"replay", file}});
        if (error_id(started) == ErrorId::bad_recording) throw Error(ErrorId::bad_recording, started["message"]);
        if (!error_id(started)) started = client_.request("configurationDone", nullptr);
        if (error_id(started)) {
            print_events();
            line("The launch failed: " + started.value("message", ""));
            return false;
        }
        for (int count = 1; const std::optional<Json> stop = print_events(); ++count) {
            print_stop(count, *stop);
            if (!error_id(client_.request("continue", {{"threadId", stop->at("threadId")}}))) continue;
            line("The recording ends at this stop.");
            break;
        }
        return true;
    }

private:
    static std::optional<ErrorId> error_id(const Json& response) {
        if (response.at("success") == true) return std::nullopt;
        return response.at("body").at("error").at("id").get<ErrorId>();
    }

    void line(const std::string& text) { out_ << printable(text) << '\n'; }

    /// The list in a response, or an empty one after saying why there is none.
    Json fetch(const std::string& command, Json arguments, const char* list) {
        Json response = client_.request(command, std::move(arguments));
        if (!error_id(response)) return response["body"][list];
        line("      (" + response.value("message", "") + ")");
        return Json::array();
    }

    void print_text(const std::string& text, const std::string& prefix) {
        std::istringstream lines(text);
        for (std::string each; std::getline(lines, each);) line(prefix + each);
    }

    /// Gives the stop among them, if there is one.
    std::optional<Json> print_events() {
        std::optional<Json> stop;
        std::string program_output;
        for (const Json& event : client_.take_messages()) {
            const Json body = event.value("body", Json::object());
            const std::string category = body.value("category", "");
            if (category == "stdout") program_output += body.value("output", "");
            if (category == "stderr" || event["event"] == "exited") print_text(std::exchange(program_output, {}), "| ");
            if (category == "stderr") print_text(body.value("output", ""), "");
            if (event["event"] == "exited")
                line(fmt::format("The program exited with code {}.", body.value("exitCode", 0)));
            if (event["event"] == "stopped") stop = body;
        }
        print_text(program_output, "| ");
        return stop;
    }

    void print_stop(int count, const Json& stop) {
        std::string focus = "an unknown thread";
        for (const Json& thread : fetch("threads", nullptr, "threads")) {
            if (thread["id"] == stop["threadId"]) focus = thread["name"];
        }
        line(fmt::format("Stop {}, {}, in {}", count, stop.value("reason", ""), focus));
        int level = 0;
        for (const Json& frame :
             fetch("stackTrace", {{"threadId", stop["threadId"]}, {"levels", frames_shown}}, "stackFrames")) {
            std::string text = fmt::format("  #{} {}", level++, frame.value("name", ""));
            if (frame.contains("source"))
                text += fmt::format(" at {}:{}", frame["source"].value("name", ""), frame.value("line", 0));
            line(text);
            if (frame.contains("source")) print_locals(frame);
        }
    }

    void print_locals(const Json& frame) {
        for (const Json& scope : fetch("scopes", {{"frameId", frame["id"]}}, "scopes")) {
            if (scope.value("presentationHint", "") != "locals") continue;
            for (const Json& local :
                 fetch("variables", {{"variablesReference", scope["variablesReference"]}}, "variables")) {
                line(fmt::format("      {} = {}", local.value("name", ""), local.value("value", "")));
            }
        }
    }

    std::ostream& out_;
    LocalClient client_{session::connect_replay};
};

}  // namespace

bool print_stops(const std::string& file, std::ostream& out) {
    return Walk(out).run(file);
}

}  // namespace gpudap::cli
