// Drives the session through its typed API, with no DAP, and with a real gdb for each process.
#include <nlohmann/json.hpp>

#include <functional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/task_scope.hpp"
#include "end-to-end/sessions.hpp"
#include "session/inspection/expressions.hpp"
#include "session/session.hpp"

namespace gpudap::test {
namespace {

class Job {
public:
    /// Runs the loop until the task has finished. A failure in it is thrown here.
    template <typename Value>
    void finish(Task<Value> task) {
        bool is_done = false;
        std::exception_ptr failure;
        tasks_.start(watch(std::move(task), is_done, failure));
        run_until([&is_done] { return is_done; });
        if (failure) std::rethrow_exception(failure);
    }

    void run_until(const std::function<bool()>& is_over) {
        while (!is_over()) loop_.run();
    }

    template <typename Event>
    std::vector<Event> events_of(session::ProcessId process) const {
        std::vector<Event> found;
        for (const auto& [source, event] : events_) {
            if (source == process && std::holds_alternative<Event>(event)) found.push_back(std::get<Event>(event));
        }
        return found;
    }

    session::Session& session() { return session_; }

private:
    template <typename Value>
    Task<> watch(Task<Value> task, bool& is_done, std::exception_ptr& failure) {
        try {
            co_await task;
        } catch (...) {
            failure = std::current_exception();
        }
        is_done = true;
        loop_.stop();
    }

    EventLoop loop_;
    std::vector<std::pair<session::ProcessId, session::Event>> events_;
    session::Session session_{loop_,
                              [this](session::ProcessId process, const session::Event& event) {
                                  events_.emplace_back(process, event);
                                  loop_.stop();
                              },
                              session::user_connector()};
    TaskScope tasks_;
};

session::LaunchConfig subject_with(const std::vector<std::string>& arguments) {
    const Json keys = {{"program", built("subject")}, {"args", arguments}, {"debuggerArgs", {"-nx"}}};
    return session::LaunchConfig::decode({&keys, "arguments"});
}

Task<> read_value(session::Debuggee& debuggee, std::string expression, std::string& value) {
    const debugger::Variable result =
        co_await session::evaluate(debuggee, debuggee.threads().current_context(), expression);
    value = result.value;
}

}  // namespace

TEST_CASE("job: two processes share the breakpoints, stop and end apart, and end the session together") {
    Job job;
    session::Session& session = job.session();
    const session::BreakpointGroup functions{session::BreakpointGroup::Kind::functions};
    job.finish(session.breakpoints().replace(functions, {{debugger::FunctionName{"main"}}}));
    job.finish(session.launch(subject_with({"exit", "3"})));
    job.finish(session.start());
    job.finish(session.add_process(subject_with({"values"}), "the second"));
    const session::ProcessId first{1};
    const session::ProcessId second{2};
    const auto stops = [&job](session::ProcessId process) { return job.events_of<session::Stopped>(process); };
    job.run_until([&] { return !stops(first).empty() && !stops(second).empty(); });

    for (const auto& [process, count] : {std::pair{first, "3"}, {second, "2"}}) {
        CHECK(stops(process).at(0).hit.value_or(session::Stopped::Hit{}).id == debugger::BreakpointId{1});
        std::string argc;
        job.finish(read_value(session.debuggee(process), "argc", argc));
        CHECK(argc == count);
    }

    job.finish(session.debuggee(first).proceed());
    job.run_until([&] { return !job.events_of<session::ProcessEnded>(first).empty(); });
    const auto ends = [&job] { return job.events_of<session::SessionEnded>(session::whole_session); };
    CHECK(ends().empty());

    job.finish(session.breakpoints().replace(functions, {{debugger::FunctionName{"square"}}}));
    job.finish(session.debuggee(second).proceed());
    job.run_until([&] { return stops(second).size() == 2; });
    CHECK(stops(second).at(1).hit.value_or(session::Stopped::Hit{}).id == debugger::BreakpointId{2});

    job.finish(session.breakpoints().replace(functions, {}));
    job.finish(session.debuggee(second).proceed());
    job.run_until([&] { return !ends().empty(); });
    CHECK(job.events_of<session::ProcessEnded>(second).at(0).exit_code == 0);
    CHECK(ends().at(0).exit_code == 3);
    job.finish(session.shut_down());
}

}  // namespace gpudap::test
