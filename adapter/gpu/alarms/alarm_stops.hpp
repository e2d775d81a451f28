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
    Task<> on_halt(bool have_all_run);
    Task<std::optional<debugger::Stop>> next_stop();
    /// These sentences tell of stops that a step has let go by.
    std::string take_notes() { return std::exchange(notes_, {}); }

private:
    /// This is where an alarm's thread is.
    struct Scene {
        backend::Kernel kernel;
        /// The frame is the user's innermost.
        debugger::Context context;
        std::string function;
        std::optional<mi::SourceLine> line;

        std::string describe() const;
    };

    Task<std::optional<Scene>> find_thread(backend::Alarm alarm);
    Task<Scene> with_line(Scene scene);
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
    bool put_off(const backend::Alarm& alarm);

    debugger::Debugger& debugger_;
    std::deque<backend::Alarm> waiting_;
    /// A place stops once for each cause, in all its copies and in all modules.
    std::set<std::string> places_shown_;
    std::string notes_;
    /// So many alarms in a row have had no kernel.
    int times_put_off_ = 0;
};

}  // namespace gpudap::gpu
