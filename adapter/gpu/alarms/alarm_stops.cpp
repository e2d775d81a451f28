#include "gpu/alarms/alarm_stops.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "backend/device_maths.hpp"
#include "base/counts.hpp"
#include "expr/evaluate.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"
#include "gpu/alarms/alarm_places.hpp"
#include "gpu/alarms/copied_values.hpp"
#include "gpu/search/match_collector.hpp"
#include "gpu/threads/thread_facts.hpp"
#include "gpu/threads/users_lines.hpp"
#include "gpu/views/thread_locations.hpp"

namespace gpudap::gpu {
namespace {

using Cause = backend::Alarm::Cause;

/// A copy can touch thousands.
constexpr std::size_t most_elements_named = 8;

bool is_access(const backend::Alarm& alarm) {
    return alarm.cause >= Cause::read;
}

}  // namespace

std::string AlarmStops::Scene::describe(const backend::Alarm& alarm) const {
    return describe_place(alarm, line, kernel.name);
}

Task<> AlarmStops::on_halt(debugger::AnyThread halted, bool have_all_run) {
    if (const auto* const host = std::get_if<mi::ThreadId>(&halted)) host_thread_ = *host;
    for (Waiting& each : waiting_) each.is_from_latest_halt = false;
    if (have_all_run && !waiting_.empty()) {
        notes_ += fmt::format("This step let go of {} that had come to a data breakpoint, a NaN or an infinity. ",
                              count_of(waiting_.size(), "thread"));
        waiting_.clear();
    }
    std::vector<backend::Alarm> raised = debugger_.monitors().take_alarms();
    // What was made comes before what was only met. While one warp raises a line's alarm, others pass that line and may
    // raise a later one, so numbers come in the order of their times. Accesses come in the order of the grid.
    std::ranges::sort(raised, {}, [](const backend::Alarm& each) {
        return std::tuple(each.cause == Cause::met_nan, each.grid, each.time, each.block.z, each.block.y, each.block.x,
                          each.thread.z, each.thread.y, each.thread.x, each.cause, each.watch,
                          each.touched.empty() ? 0 : each.touched[0].offset);
    });
    for (backend::Alarm& alarm : raised) {
        // A step could start the copy before its stop is due.
        std::optional<Scene> scene;
        if (alarm.copy) scene = co_await find_thread(alarm);
        if (scene) alarm.touched = co_await read_copied_values(debugger_, *scene->context.gpu_thread(), alarm);
        waiting_.push_back({std::move(alarm)});
    }
}

Task<std::optional<AlarmStops::Scene>> AlarmStops::find_thread(backend::Alarm alarm) {
    const std::vector<backend::Kernel> kernels = co_await debugger_.kernels();
    const auto kernel = std::ranges::find(kernels, alarm.grid, &backend::Kernel::grid);
    if (kernel == kernels.end()) co_return std::nullopt;
    const backend::GpuThread thread{kernel->device, kernel->id, alarm.block, alarm.thread};
    const Scene scene{.kernel = *kernel, .context = {thread}, .line = alarm.line};
    co_return scene;
}

Task<AlarmStops::Scene> AlarmStops::with_line(Scene scene) {
    if (!scene.is_seen()) co_return scene;
    const std::vector<mi::Frame> stack = co_await complete_stack_of(debugger_, *scene.context.gpu_thread());
    auto own = debugger_.backend().toolchain().first_users_frame(stack);
    if (own == stack.end()) co_return scene;
    // `std::pow` and its kin are wrappers in the host compiler's headers, which all of their callers share.
    const auto is_in_library = [](const mi::Frame& frame) {
        return frame.source && backend::is_maths_library_header(frame.source->file);
    };
    while (is_in_library(*own) && own + 1 != stack.end()) ++own;
    scene.context.frame = own->level;
    scene.function = own->function;
    // The debugger's own spelling of the file is the one that sources are known by.
    if (!scene.line || (own->source && own->source->line == scene.line->line)) scene.line = own->source;
    co_return scene;
}

// A NaN that was met stops once in each kernel. Where the debugger cannot name the kernel, the line stands for it.
bool AlarmStops::note_place(const backend::Alarm& alarm, const Scene& scene) {
    const auto is_new = [&](const std::string& place) {
        return places_shown_.insert(fmt::format("{} {}", static_cast<int>(alarm.cause), place)).second;
    };
    // An alarm with neither a kernel nor a line cannot be told from any other.
    if (!scene.line) return scene.kernel.whole_name.empty() || is_new(scene.kernel.whole_name);
    const std::string line = fmt::format("{}:{}", scene.line->file, scene.line->line);
    if (alarm.cause != Cause::met_nan) return is_new(fmt::format("{} {}", line, alarm.doubt.place));
    const bool is_new_line = is_new(line);
    if (scene.is_seen()) return is_new(scene.kernel.whole_name) && !lines_of_unseen_kernels_.contains(line);
    if (is_new_line) lines_of_unseen_kernels_.insert(line);
    return is_new_line;
}

Task<std::optional<debugger::Stop>> AlarmStops::judge_number(backend::Alarm alarm, Scene scene) {
    scene = co_await with_line(scene);
    const bool is_infinity = alarm.cause == Cause::made_infinity;
    if (!note_place(alarm, scene)) co_return std::nullopt;

    debugger::Stop stop{.reason = debugger::StopReason::exception, .thread = scene.context.thread};
    stop.summary = is_infinity ? "Infinity" : "NaN";
    if (alarm.cause != Cause::met_nan) {
        stop.explanation =
            fmt::format("{} was made by {} {}.", is_infinity ? "An infinity" : "A NaN",
                        alarm.description.empty() ? "a maths function or a conditional expression" : alarm.description,
                        scene.describe(alarm));
    } else if (!alarm.description.empty()) {
        stop.explanation = fmt::format("The first NaN in {} has come {}, {}.", scene.kernel.name, alarm.description,
                                       scene.describe(alarm));
    } else {
        stop.explanation = fmt::format(
            "The first NaN in {} is an operand {}. It was not seen to be made, so it has come in "
            "with an argument, or as the bits of an integer.",
            scene.kernel.name, scene.describe(alarm));
    }
    if (alarm.is_in_padding && alarm.cause != Cause::met_nan)
        stop.explain("It comes from padding: its loads are masked off there, and give their 'other' value.");
    stop.function = scene.function;
    stop.line = scene.line;
    co_return stop;
}

Task<debugger::TestResult> AlarmStops::test_condition(std::string condition, TouchedElement element, Scene scene) {
    std::map<std::string, std::string> values{{"$index", std::to_string(element.index)}};
    if (!element.after.empty()) values.insert({{"$old", element.before}, {"$new", element.after}});
    const std::string text = expr::with_names_replaced(condition, values);
    if (text.find("$old") != std::string::npos || text.find("$new") != std::string::npos)
        co_return debugger::failed_test(condition, "This access does not hold the whole of one number.");
    const expr::Tree tree = expr::parse(text);
    const expr::Lookup no_names = [](const std::string& /*path*/) { return std::optional<expr::Value>(); };
    if (const std::optional<expr::Value> value =
            tree.root ? expr::evaluate(tree, *tree.root, no_names) : std::nullopt) {
        const debugger::TestResult result{value->is_true()};
        co_return result;
    }
    if (!scene.is_seen()) co_return debugger::failed_test(condition, "Its variables cannot be read.");
    try {
        scene = co_await with_line(scene);
        const debugger::Variable value =
            co_await debugger_.values().evaluate(scene.context, debugger::as_boolean(text));
        co_return debugger::read_test(condition, value.value);
    } catch (const Error& error) {
        if (error.is_of_link() || error.id() == ErrorId::not_recorded) throw;
        co_return debugger::failed_test(condition, error.what());
    }
}

std::string AlarmStops::pass_over_crowd(int watch) {
    const auto is_its = [watch](const Waiting& each) { return is_access(each.alarm) && each.alarm.watch == watch; };
    const auto others = static_cast<std::size_t>(std::ranges::count_if(waiting_, is_its));
    if (others < MatchCollector::most_stops_at_once) return {};
    std::erase_if(waiting_, is_its);
    return fmt::format("So have {} at the same time, which do not stop.", count_of(others, "more thread"));
}

Task<AlarmStops::Changes> AlarmStops::describe_changes(std::vector<TouchedElement> touched, std::string condition,
                                                       Scene scene) {
    Changes changes;
    std::size_t met = 0;
    for (const TouchedElement& element : touched) {
        debugger::TestResult result;
        if (!condition.empty()) result = co_await test_condition(condition, element, scene);
        if (!result.failure.empty()) changes.failure = result.failure;
        if (!result.is_met) continue;
        changes.text += (met == 0 ? "" : "; ") + (met == most_elements_named ? "and there are more" : element.text);
        if (met++ == most_elements_named) break;
    }
    co_return changes;
}

Task<std::optional<debugger::Stop>> AlarmStops::judge_access(backend::Alarm alarm, Scene scene) {
    const debugger::BreakpointId id{alarm.watch};
    const std::vector<debugger::SharedBinding> bindings = debugger_.bindings().all();
    const auto binding =
        std::ranges::find(bindings, id, [](const debugger::SharedBinding& each) { return each->status.id; });
    if (binding == bindings.end()) co_return std::nullopt;
    const debugger::BreakpointSpec& spec = (*binding)->spec;
    const auto* const data = std::get_if<debugger::WatchedGpuData>(&spec.place);
    if (data == nullptr || (data->range.block && scene.is_seen() && data->kernel != scene.kernel.whole_name))
        co_return std::nullopt;

    debugger::Stop stop{.reason = debugger::StopReason::breakpoint, .thread = scene.context.thread};
    // An editor shows the summary beside the thread's name, where a long one would hide the coordinates.
    stop.summary = alarm.cause == Cause::read ? "Read" : "Write";
    std::vector<TouchedElement> touched;
    for (const backend::TouchedBytes& bytes : alarm.touched)
        std::ranges::move(elements_touched(*data, bytes, alarm.cause == Cause::read), std::back_inserter(touched));
    const Changes changes = co_await describe_changes(std::move(touched), spec.condition, scene);
    if (changes.text.empty() || !spec.hits.admits(++(*binding)->hits)) co_return std::nullopt;
    scene = co_await with_line(scene);
    const std::string manner =
        alarm.cause == Cause::atomic && alarm.description.empty() ? "by an atomic" : alarm.description;
    stop.explanation =
        fmt::format("{}, {}{}{}.", changes.text, manner, manner.empty() ? "" : " ", scene.describe(alarm));
    stop.explain(changes.failure);
    if (spec.condition.empty() && spec.hits == debugger::HitCondition{}) stop.explain(pass_over_crowd(alarm.watch));
    stop.gpu_data_breakpoint = id;
    co_return stop;
}

Task<std::optional<debugger::Stop>> AlarmStops::judge(backend::Alarm alarm, Scene scene) {
    if (is_access(alarm)) co_return co_await judge_access(alarm, scene);
    co_return co_await judge_number(alarm, scene);
}

// On a GPU that it shares, a debugger may list no kernel for minutes, or one that has ended. The alarm still tells all
// but the thread's variables.
Task<std::optional<debugger::Stop>> AlarmStops::judge_unseen(backend::Alarm alarm) {
    Scene scene{.context = {host_thread_}, .line = alarm.line};
    scene.kernel.name = "a kernel";
    std::optional<debugger::Stop> stop = co_await judge(alarm, scene);
    if (!stop) co_return stop;
    stop->is_fault_without_thread = stop->reason == debugger::StopReason::exception;
    stop->explain(
        "The debugger cannot see that thread, as can happen while other debuggers use the same GPU. To look at its "
        "variables, run this session alone.");
    co_return stop;
}

Task<std::optional<debugger::Stop>> AlarmStops::next_stop() {
    while (!waiting_.empty()) {
        const Waiting next = std::move(waiting_.front());
        waiting_.pop_front();
        const std::optional<Scene> scene = co_await find_thread(next.alarm);
        std::optional<debugger::Stop> stop;
        bool is_missing = !scene;
        try {
            if (scene) stop = co_await judge(next.alarm, *scene);
        } catch (const Error& error) {
            if (error.id() != ErrorId::not_resident) throw;
            is_missing = true;
        }
        if (is_missing && next.is_from_latest_halt) {
            stop = co_await judge_unseen(next.alarm);
        } else if (is_missing) {
            notes_ += fmt::format("Before it could stop at a data breakpoint, a NaN or an infinity, {} had exited. ",
                                  describe_position({.block = next.alarm.block, .thread = next.alarm.thread}));
        }
        if (!stop) continue;
        stop->explain(explain_doubt(next.alarm, debugger_.backend().toolchain()));
        stop->is_alarm = true;
        co_return stop;
    }
    co_return std::nullopt;
}

}  // namespace gpudap::gpu
