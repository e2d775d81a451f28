// What real editors send, from fixtures/clients, and what they cannot take.

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <sstream>

#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

/// The captures are of a stand-in server, so their paths and ids are exchanged for ours.
class CapturedEditor : public DapClient {
public:
    CapturedEditor(std::string program, std::string source)
        : program_(std::move(program)), source_(std::move(source)) {}

    Json play(Json request) {
        const std::string command = request["command"];
        if (request.contains("arguments") && request["arguments"].is_object()) adapt(request["arguments"]);
        send_bytes(protocol::frame(request.dump()));
        Json response = response_to(request["seq"]);
        if (command == "configurationDone" || command == "next" || command == "pause") take_event("stopped");
        if (response["success"] != true) return response;
        if (command == "stackTrace" && !response["body"]["stackFrames"].empty())
            frame_ = response["body"]["stackFrames"][0]["id"];
        if (command == "scopes") locals_ = response["body"]["scopes"][0]["variablesReference"];
        return response;
    }

private:
    void adapt(Json& arguments) const {
        const Json ours = {{"program", program_}, {"cwd", "/"},        {"source", {{"path", source_}}},
                           {"threadId", 1},       {"frameId", frame_}, {"variablesReference", locals_}};
        for (const auto& [key, value] : ours.items()) {
            if (arguments.contains(key)) arguments[key] = value;
        }
    }

    std::string program_;
    std::string source_;
    int frame_ = 0;
    int locals_ = 0;
};

const Json qt_creator = {{"clientID", "QtCreator"}, {"supportsInvalidatedEvent", false}};

}  // namespace

TEST_CASE("editors: each one's own requests reach the breakpoint and show its variables") {
    const std::string client = GENERATE("dape-0.24", "helix-25.01", "nvim-dap", "qtcreator-16-engine-1024",
                                        "qtcreator-16-engine-512", "qtcreator-20-engine-1024", "vscode-1.114");
    INFO(client);
    const TemporaryFolder folder;
    write_text(folder / "demo.cpp",
               "int main() {\n int n = 41;\n int m = 0;\n\n\n\n\n m += 1;\n for (;;) m += 1;\n}\n");
    CapturedEditor editor(compile(folder.path(), "demo.cpp"), folder / "demo.cpp");
    std::istringstream lines(read_text(fixture("clients/" + client + ".requests.jsonl")));
    bool is_ending = false;
    for (std::string line; std::getline(lines, line);) {
        const Json request = Json::parse(line);
        const Json response = editor.play(request);
        INFO(line << "\n" << response.dump());
        // These name a source that only the stand-in had, or come after the end.
        if (request["command"] != "source" && !is_ending) CHECK(response["success"] == true);
        is_ending = is_ending || request["command"] == "terminate";
    }
    std::string seen;
    for (const Json& message : editor.messages()) seen += message.dump();
    CHECK_THAT(seen, has(R"("reason":"breakpoint")") && has(R"("line":8,"name":"main")") && !has("not supported"));
    // Helix asks for variables only when its user does.
    if (!client.starts_with("helix")) CHECK_THAT(seen, has(R"("name":"n","type":"int","value":"41")"));
    editor.close_input();
    CHECK(editor.wait_for_end() == 0);
}

TEST_CASE("editors: Zed's own keys get no warning") {
    Host debug("values", {{"label", "x"}, {"adapter", "GDB"}, {"gdb_path", "gpu-dap"}, {"gdb_args", {"-i=dap"}}});
    debug.finish();
    CHECK(debug.output("stderr").empty());
}

TEST_CASE("Qt Creator: a failed watch shows its error, and our rows neither vanish nor hide a local") {
    Core debug("crowd", Json::object(), qt_creator);
    CHECK_THAT(debug.frame().evaluate("nothing", "variables").value, has("<No symbol \"nothing\""));
    CHECK_THAT(debug.frame().evaluate("gpu focus block 99", "variables").value, has("<"));
    const std::vector<Variable> places = debug.frame().scope("GPU")["[where]"].children().back().children();
    REQUIRE(!places.empty());
    for (const Variable& place : places) CHECK_THAT(place.name, !has("."));
    CHECK(debug.frame().scope_names().front() == "Locals");
    CHECK(debug.frame().scope("GPU")["[lane]"].value == "13");
    debug.finish();
}

TEST_CASE("Qt Creator: a thread that has gone stays listed as ended, with no stack") {
    Core debug("crowd", Json::object(), qt_creator);
    debug.frame().evaluate("gpu pin block 1 thread 3", "variables");
    const std::size_t listed = debug.threads().size();
    const int pin = debug.request("gpu/pin", {{"block", {1, 0, 0}}, {"thread", {3, 0, 0}}})["pins"][0]["threadId"];
    debug.frame().evaluate("gpu unpin all", "variables");
    CHECK(debug.threads().size() == listed);
    CHECK(debug.thread_name(pin) == "(ended)");
    CHECK(debug.stack(pin).empty());
    CHECK(debug.count_events("thread") == 0);
    debug.finish();
}

TEST_CASE("Qt Creator: a run that ends with no exit code still ends with 'exited'") {
    Host debug("spin", Json::object(), qt_creator);
    debug.run_to("lap");
    for (const pid_t process : os::descendants_of(debug.pid())) ::kill(process, SIGKILL);
    debug.take_event("exited");
    debug.finish();
    CHECK(debug.count_events("exited") == 1);
}

}  // namespace gpudap::test
