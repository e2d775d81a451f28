#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "end-to-end/sessions.hpp"
#include "reliability/soak.hpp"

namespace gpudap::test {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// Or the sanitizer would keep all that is freed.
const Environment without_quarantine{
    {"ASAN_OPTIONS", "quarantine_size_mb=0:thread_local_quarantine_size_kb=0:malloc_context_size=0"}};

/// It holds for the adapter alone, since its debugger has started.
void cap_memory([[maybe_unused]] const Debug& debug) {
    // The sanitizer reserves terabytes.
#ifndef __SANITIZE_ADDRESS__
    const rlimit cap{400 * mebibyte, 400 * mebibyte};
    REQUIRE(::prlimit(debug.pid(), RLIMIT_AS, &cap, nullptr) == 0);
#endif
}

std::string refusal_of(Debug& debug, const std::string& body) {
    debug.take_messages();
    debug.send_bytes(protocol::frame(body));
    return debug.response_to(0)["message"];
}

int times_in(const std::string& text, const std::string& part) {
    int times = 0;
    for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++times;
    return times;
}

}  // namespace

TEST_CASE("limits: a request that is too deep, too full or too greedy is refused under a memory cap") {
    Host debug("values");
    const Frame frame = debug.run_to("return");
    cap_memory(debug);
    CHECK_THAT(refusal_of(debug, std::string(400'000, '[') + std::string(400'000, ']')), has("more than 100 deep"));
    CHECK_THAT(refusal_of(debug, std::string(60 * mebibyte, '[')), has("more than 500000 commas"));
    CHECK_THROWS_WITH(debug.read_memory(frame.evaluate("million").memory, 2'000'000'000), has("16"));
    CHECK_THROWS_WITH(debug.disassemble(frame.address, 0, 2'000'000'000), has("10000"));
    CHECK(frame.evaluate("million").children({{"count", 2'000'000'000}}).size() == 10'001);
    CHECK_THROWS_WITH(frame.evaluate(std::string(20 * mebibyte, '(')), has("65536"));
    CHECK_THROWS(frame.evaluate(std::string(30'000, '(') + "1"));
    CHECK(frame.local("total") == "30");

    debug.send_bytes("Content-Length: 99999999999\r\n\r\n");
    CHECK(WEXITSTATUS(debug.wait_for_end()) == 2);
    CHECK_THAT(debug.error_text(), has("64"));
}

TEST_CASE("limits: an answer that is too long, too deep or too full fails its request alone, under a memory cap") {
    const auto [start, filling, megabytes, complaint] = GENERATE(table<std::string, std::string, int, std::string>({
        {R"(value=\")", "x", length(70, 1000), "more than 64 MiB"},
        {"value=", "[", 1, "nested more than 200 deep"},
        {"value=[", "{},", 7, "more than 2000000 values"},
    }));
    // A constructed fault: gdb's answers about one expression are replaced.
    const TemporaryFolder folder;
    const std::string gdb = folder.script(
        "gdb", R"(gdb "$@" | while read -r line; do case $line in *^done,*\"424242\"*) printf %s "${line%%^*}^done,)" +
                   start + "\"; yes '" + filling + "' | tr -d '\\n' | head -c " + std::to_string(megabytes) +
                   R"(000000; echo ;; *) printf '%s\n' "$line" ;; esac; done)");
    Host debug("values", {{"debuggerPath", gdb}});
    const Frame frame = debug.run_to("return");
    cap_memory(debug);
    CHECK_THROWS_WITH(frame.evaluate("424242"), has(complaint));
    CHECK(frame.local("total") == "30");
    debug.finish();
}

TEST_CASE(
    "limits: a program that floods neither grows the adapter nor blocks a pause, and all that it prints arrives") {
    const long lines = length(20'000, 1'000'000);
    Debug debug(Json::object(), without_quarantine);
    debug.launch({{"program", built("subject")}, {"args", {"lines", std::to_string(lines)}}});
    debug.start();
    debug.wait_for_output("stdout", "x");
    const double before = peak_megabytes(debug.pid());
    // The client has stopped reading.
    std::this_thread::sleep_for(std::chrono::milliseconds(length(500, 5000)));
    CHECK(debug.move("pause", 1)["reason"] == "pause");
    debug.request("continue", {{"threadId", 1}});
    long bytes = 0;
    for (bool has_exited = false; !has_exited;) {
        debug.read_or_throw("the end");
        bytes += std::ssize(debug.output());
        has_exited = debug.count_events("exited") > 0;
        debug.take_messages();
    }
    CHECK(bytes == lines * 1000);
    CHECK(peak_megabytes(debug.pid()) - before < 8);
    debug.finish();
}

TEST_CASE("limits: memory and gdb's variable objects stay flat over many steps") {
    const TemporaryFolder folder;
    const std::string source = fixture("host/walk.cpp");
    Debug debug(Json::object(), without_quarantine);
    debug.launch({{"program", compile(folder.path(), source)},
                  {"debuggerPath", folder.script("gdb", "tee " + folder / "sent" + " | gdb \"$@\"")}});
    debug.break_at(source, {mark(source, "step")});
    debug.run_to_stop();
    const auto step = [&debug](int times) {
        for (; times > 0; --times) {
            debug.take_messages();
            debug.move("next");
            debug.threads();
            const Frame frame = debug.frame();
            frame.variable("point")["x"].children();
            frame.evaluate("*pointer").children();
        }
        return peak_megabytes(debug.pid());
    };
    const int steps = length(300, 10'000);
    const double warm = step(100);
    CHECK(step(steps) - warm < 0.5);
    const std::string sent = read_text(folder / "sent");
    CHECK(times_in(sent, "-var-create") > steps);
    CHECK(times_in(sent, "-var-create") - times_in(sent, "-var-delete") < 10);
    debug.finish();
}

TEST_CASE("limits: requests that pile up behind a slow one are refused, each with its reply") {
    Host debug("values");
    const Frame frame = debug.run_to("return");
    debug.send("evaluate", {{"expression", "spin()"}, {"frameId", frame.id}});
    int last = 0;
    for (int count = 0; count < 10'010; ++count) last = debug.send("threads");
    CHECK_THAT(debug.response_to(last)["message"], has("Too many requests"));
    debug.finish();
    CHECK(miscounted_responses(debug.messages(), last + 1).empty());
}

TEST_CASE("limits: a client that reads slowly gets every reply, though the session ended long before") {
    Debug debug;
    for (int count = 0; count < 5000; ++count) debug.send("threads");
    const int last = debug.send("disconnect");
    for (int read = 0; read < 6; ++read) {
        std::this_thread::sleep_for(std::chrono::milliseconds(500));
        debug.read_or_throw("more replies");
    }
    CHECK(debug.wait_for_end() == 0);
    CHECK(miscounted_responses(debug.messages(), last).empty());
}

}  // namespace gpudap::test
