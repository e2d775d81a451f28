#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "debugger/debugger.hpp"
#include "gpu/alarms/watched_elements.hpp"

namespace gpudap::gpu {

/// This turns the monitors' alarms into stops. The threads of one halt's alarms all wait until the next resume, so each
/// gets its stop before that.
class AlarmStops {
public:
    explicit AlarmStops(debugger::Debugger& debugger) : debugger_(debugger) {}

    /// After a step that has moved one warp alone, the others still wait.
    Task<> on_halt(debugger::AnyThread halted, bool have_all_run);
    Task<std::optional<debugger::Stop>> next_stop();
    /// These sentences tell of stops that a step has let go by.
    std::string take_notes() { return std::exchange(notes_, {}); }

private:
    /// This is where an alarm's thread is.
    struct Scene {
        backend::Kernel kernel;
        /// The frame is the user's innermost. The thread is the host's if the debugger cannot see the alarm's.
        debugger::Context context;
        std::string function;
        std::optional<mi::SourceLine> line;

        bool is_seen() const { return context.gpu_thread() != nullptr; }
        std::string describe(const backend::Alarm& alarm) const;
    };

    Task<std::optional<Scene>> find_thread(backend::Alarm alarm);
    Task<Scene> with_line(Scene scene);
    /// The result is false if the place has stopped for this cause before.
    bool note_place(const backend::Alarm& alarm, const Scene& scene);
    Task<std::optional<debugger::Stop>> judge_number(backend::Alarm alarm, Scene scene);
    Task<std::optional<debugger::Stop>> judge_access(backend::Alarm alarm, Scene scene);
    struct Changes {
        /// This names the elements that meet the condition, and is empty if none does.
        std::string text;
        std::string failure;
    };
    Task<Changes> describe_changes(std::vector<TouchedElement> touched, std::string condition, Scene scene);
    Task<debugger::TestResult> test_condition(std::string condition, TouchedElement element, Scene scene);
    std::string pass_over_crowd(int watch);
    Task<std::optional<debugger::Stop>> judge(backend::Alarm alarm, Scene scene);
    Task<std::optional<debugger::Stop>> judge_unseen(backend::Alarm alarm);

    debugger::Debugger& debugger_;
    struct Waiting {
        backend::Alarm alarm;
        /// The program has not run since, so the thread cannot have exited.
        bool is_from_latest_halt = true;
    };
    std::deque<Waiting> waiting_;
    mi::ThreadId host_thread_{1};
    /// A place stops once for each cause, in all its copies and in all modules.
    std::set<std::string> places_shown_;
    std::set<std::string> lines_of_unseen_kernels_;
    std::string notes_;
};

}  // namespace gpudap::gpu
