#include <sys/wait.h>

#include "end-to-end/sessions.hpp"

namespace gpudap::test {

TEST_CASE("protocol: a bad request is answered by name, and the next one works") {
    Debug debug;
    int seq = 100;
    const auto refusal = [&](const std::string& rest) {
        debug.send_bytes(protocol::frame(R"({"type":"request","seq":)" + std::to_string(++seq) + rest + "}"));
        const Json response = debug.response_to(seq);
        CHECK(response["success"] == false);
        return response.value("message", "");
    };
    CHECK_THAT(refusal(R"(,"command":"teleport")"), has("'command' is 'teleport'"));
    CHECK_THAT(refusal(""), has("'command' is missing"));
    CHECK_THAT(refusal(R"(,"command":"stackTrace","arguments":{"threadId":"1"})"),
               has("'arguments.threadId' must be an integer"));
    CHECK_THAT(refusal(R"(,"command":"evaluate")"), has("'arguments.expression' is missing"));
    CHECK_THAT(refusal(R"(,"command":"disconnect","arguments":3)"), has("'arguments' must be an object"));
    CHECK_THAT(refusal(R"(,"command":"variables","arguments":{"variablesReference":9})"),
               has("'variablesReference' 9 is unknown"));
    CHECK_THAT(refusal(R"(,"command":"pause")"), has("No program has been launched"));
    debug.send_bytes(protocol::frame("not json"));
    CHECK_THAT(debug.response_to(0).value("message", ""), has("not JSON"));
    CHECK(debug.threads().empty());
    debug.finish();
}

TEST_CASE("protocol: requests sent together are answered in order, each before its events") {
    DapClient client;
    client.send("initialize", {{"adapterID", "x"}});
    client.send("launch", {{"program", built("subject")}, {"stopOnEntry", true}});
    client.send("setExceptionBreakpoints", {{"filters", Json::array()}});
    client.send("configurationDone");
    client.take_event("stopped");
    client.send("stackTrace", {{"threadId", 1}});
    client.send("threads");
    client.send("next", {{"threadId", 1}});
    client.take_event("stopped");
    client.close_input();
    CHECK(client.wait_for_end() == 0);

    std::string order;
    int seq = 0;
    for (const Json& message : client.messages()) {
        CHECK(message["seq"] == ++seq);
        if (message.value("event", "") != "output") order += message.value("command", message.value("event", "")) + " ";
    }
    CHECK(order ==
          "initialize initialized launch setExceptionBreakpoints configurationDone thread stopped stackTrace threads "
          "next stopped ");
}

TEST_CASE("protocol: input that is not DAP ends the adapter, with the reason") {
    DapClient client;
    client.send_bytes("GET / HTTP/1.1\r\n\r\n");
    const int status = client.wait_for_end();
    CHECK(WEXITSTATUS(status) == 2);
    CHECK_THAT(client.error_text(), has("not DAP"));
}

TEST_CASE("command line: version, gdb's flags and bad usage") {
    CHECK(run({built("gpu-dap"), "--version"}).output.starts_with("gpu-dap 0."));
    CHECK(run({built("gpu-dap"), "-i", "dap"}).exit_code == 0);
    CHECK(run({built("gpu-dap"), "-i=dap"}).exit_code == 0);
    CHECK(run({built("gpu-dap"), "-i=mi"}).exit_code == 2);
    CHECK(run({built("gpu-dap"), "replay"}).exit_code == 2);
    const Outcome missing = replay("/no/such.rec");
    CHECK(missing.exit_code == 2);
    CHECK_THAT(missing.errors, has("/no/such.rec: there is no such file"));
}

TEST_CASE("demo: with no GPU it says that it replays, and walks through the kernel") {
    const Outcome demo = run({built("gpu-dap-demo")});
    CHECK(demo.exit_code == 0);
    CHECK_THAT(demo.output, has("recorded") && has("i = 293") && has("thread (37,0,0), in reduce at line 26") &&
                                has("first tile value 1"));
}

}  // namespace gpudap::test
