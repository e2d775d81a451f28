// A fault at each line that the debugger sent in a recorded run.
#include <algorithm>
#include <memory>
#include <optional>

#include "dap/server.hpp"
#include "reliability/soak.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace gpudap::test {
namespace {

using EntryKind = recording::Entry::Kind;

struct InjectedFault {
    std::string kind;
    int line = 0;
};

class FaultyLink final : public link::Link, private link::Link::Listener {
public:
    FaultyLink(EventLoop& loop, const std::shared_ptr<const recording::Recording>& recording, InjectedFault fault,
               Callback leave)
        : replay(loop, recording, recording::ReplayLink::Pace::as_recorded),
          fault_(std::move(fault)),
          leave_(std::move(leave)) {}

    recording::ReplayLink replay;
    int lines = 0;
    bool is_closed = false;

    /// As the watchdog does, when nothing else happens.
    void report_stall() {
        if (is_frozen_ && !is_closed) listener_->on_stalled({"It is frozen."});
    }

    void start(link::Link::Listener& listener) override {
        listener_ = &listener;
        replay.start(*this);
    }
    void send(mi::Token first_token, std::span<const link::Request> requests) override {
        replay.send(first_token, requests);
    }
    void hold_program_output(bool /*held*/) override {}
    void close() override { replay.close(); }

private:
    void on_line(std::string_view line) override {
        if (is_closed || is_frozen_) return;
        if (lines++ != fault_.line) {
            listener_->on_line(line);
        } else if (fault_.kind == "crash") {
            listener_->on_notice("Its last words.\n");
            on_closed("It crashed.");
        } else if (fault_.kind == "freeze") {
            is_frozen_ = true;
        } else if (fault_.kind == "cut") {
            listener_->on_line(line.substr(0, 1 + Random(fault_.line).below(std::max<std::size_t>(line.size(), 1))));
        } else {
            leave_();
            listener_->on_line(line);
        }
    }
    void on_program_output(std::string_view bytes) override {
        if (!is_closed) listener_->on_program_output(bytes);
    }
    void on_notice(std::string_view text) override {
        if (!is_closed) listener_->on_notice(text);
    }
    void on_closed(std::string_view reason) override {
        if (!std::exchange(is_closed, true)) listener_->on_closed(reason);
    }

    InjectedFault fault_;
    Callback leave_;
    link::Link::Listener* listener_ = nullptr;
    bool is_frozen_ = false;
};

/// Sends the recorded requests, each when it was sent then, and with them `disconnect`.
class FaultyRun {
public:
    FaultyRun(std::shared_ptr<const recording::Recording> recording, InjectedFault fault)
        : recording_(std::move(recording)), fault_(std::move(fault)) {
        const std::vector<recording::Entry>& entries = recording_->entries;
        const auto next_request = [&entries](auto from) {
            return std::ranges::find(from, entries.end(), EntryKind::request, &recording::Entry::kind);
        };
        for (auto request = next_request(entries.begin()); request != entries.end() && !has_left_;) {
            const std::string& text = request->text;
            request = next_request(request + 1);
            position_ = static_cast<std::size_t>(request - entries.begin());
            send(text);
        }
    }

    std::vector<Json> messages;
    std::string text_sent;
    /// Requests that had no response before the next was due.
    std::string faults;
    bool is_finished = false;
    FaultyLink* debugger = nullptr;
    int last_seq = 0;

private:
    void send(const std::string& request) {
        if (debugger != nullptr) debugger->replay.hold_from(position_);
        ++last_seq;
        server_.receive(request);
        loop_.run();
        if (debugger != nullptr) debugger->replay.release();
        loop_.run();
        for (int second = 0; second < 3 && debugger != nullptr && responses_ < last_seq; ++second) {
            debugger->report_stall();
            loop_.run();
        }
        // A replay keeps back an answer that a changed run asks for too early.
        if (responses_ < last_seq && fault_.kind != "cut") faults += "no response to " + request + "; ";
    }

    session::Connection connect(const session::LaunchConfig& config) {
        auto link = std::make_unique<FaultyLink>(loop_, recording_, fault_, [this] {
            has_left_ = true;
            server_.end_of_input();
        });
        debugger = link.get();
        debugger->replay.hold_from(position_);
        session::Connection connection{
            .link = std::move(link), .config = config, .recording = recording_, .reports_progress = false};
        connection.config.record.clear();
        return connection;
    }

    void take(const std::string& message) {
        text_sent += message;
        messages.push_back(Json::parse(message));
        if (messages.back()["type"] == "response") ++responses_;
    }

    std::shared_ptr<const recording::Recording> recording_;
    InjectedFault fault_;
    std::size_t position_ = 0;
    int responses_ = 0;
    bool has_left_ = false;
    EventLoop loop_;
    dap::Server server_{loop_, [this](const std::string& message) { take(message); }, [this] { is_finished = true; },
                        [this](EventLoop&, const session::LaunchConfig& config) { return connect(config); }};
};

}  // namespace

TEST_CASE("faults: at any line of a recorded run, each request gets one reply, and the session ends") {
    const std::string kind = GENERATE("crash", "freeze", "cut", "the client leaves");
    const std::vector<std::string> runs{"condition", "tour", "fault", "pause", "attach", "goto"};
    const std::string name = runs.at(GENERATE(range(0, length(1, 6))));
    const auto recording =
        std::make_shared<const recording::Recording>(recording::load_recording(fixture("tapes/" + name + ".tape")));
    const int lines = FaultyRun(recording, {kind, -1}).debugger->lines;
    REQUIRE(lines > 100);
    int times_told = 0;
    for (int line = 0; line < lines; ++line) {
        INFO(kind << " at line " << line << " of " << name);
        const FaultyRun run(recording, {kind, line});
        REQUIRE(run.faults + miscounted_responses(run.messages, run.last_seq) == no_faults);
        REQUIRE(run.is_finished);
        REQUIRE(run.debugger->is_closed);
        const auto was_told = [&run](const char* text) { return run.text_sent.find(text) != std::string::npos; };
        if (was_told("Its last words.") && was_told("It crashed.")) ++times_told;
    }
    // Its last few lines come after the client has disconnected.
    if (kind == "crash") CHECK(times_told > lines - 10);
}

}  // namespace gpudap::test
