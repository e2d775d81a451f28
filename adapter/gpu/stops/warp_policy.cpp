#include "gpu/stops/warp_policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "gpu/diagnosis/diagnosis.hpp"

#include "gpu/search/candidate_filter.hpp"
#include "gpu/search/thread_reads.hpp"
#include "gpu/threads/thread_facts.hpp"

namespace gpudap::gpu {
namespace {

bool is_plain(const debugger::Breakpoints::Entry& entry) {
    return entry.condition.text.empty() && !entry.spec.is_quiet();
}

Task<std::optional<std::uint64_t>> address_of(debugger::Debugger& debugger, debugger::AnyThread thread) {
    const debugger::Stacks::Stack stack = co_await debugger.stacks().stack(thread, 1);
    co_return stack.frames.empty() ? std::nullopt : stack.frames.front().address;
}

}  // namespace

WarpPolicy::WarpPolicy(debugger::Debugger& debugger, SearchListener& listener)
    : shared_(debugger, listener), steps_(debugger, [this](debugger::Stop& stop) { return passes(stop); }) {}

// The debugger holds a hit for each of them, and passes those far quicker than we could, by a stop and a resume each.
Task<> WarpPolicy::let_waiting_warps_pass(Match shown) {
    debugger::Debugger& debugger = shared_.debugger;
    const auto is_reported = [&](const backend::GpuThread& thread) {
        const std::optional<mi::ThreadId> id = debugger.backend().threads().id_of(thread);
        return id == debugger.backend().threads().id_of(shown.thread) ||
               (step_ && id == debugger.backend().threads().id_of(step_->thread));
    };
    std::set<std::optional<mi::ThreadId>> waiting;
    const std::vector<backend::Kernel> kernels = co_await debugger.kernels();
    for (const backend::Kernel& kernel : kernels) {
        const std::vector<backend::WarpLanes> warps = co_await debugger.warps(kernel);
        for (const backend::WarpLanes& warp : warps) {
            const backend::GpuThread member{kernel.device, kernel.id, warp.block, warp.member};
            if (std::ranges::count(shown.entry->addresses, warp.address) > 0 && !is_reported(member))
                waiting.insert(debugger.backend().threads().id_of(member));
        }
    }
    if (!waiting.empty()) debugger.breakpoints().ignore_hits(*shown.entry, waiting.size());
}

std::optional<debugger::Stop> WarpPolicy::next_match() {
    const debugger::Breakpoints::Entries wanted = shared_.debugger.breakpoints().all();
    std::erase_if(matches_, [&wanted](const Match& match) { return std::ranges::count(wanted, match.entry) == 0; });
    if (matches_.empty()) return std::nullopt;
    const Match match = matches_.front();
    matches_.pop_front();
    if (is_plain(*match.entry)) shown_ = match;
    return debugger::Stop{.reason = debugger::StopReason::breakpoint,
                          .thread = match.thread,
                          .breakpoint = match.entry->number,
                          .explanation = match.explanation};
}

Task<std::optional<debugger::Stop>> WarpPolicy::before_resume(debugger::Resume request) {
    debugger::Debugger& debugger = shared_.debugger;
    step_.reset();
    if (request.motion == debugger::Motion::proceed) {
        if (std::optional<debugger::Stop> queued = next_match()) co_return queued;
    } else if (const backend::GpuThread* const thread = request.from.gpu_thread()) {
        const std::optional<std::uint64_t> origin = co_await address_of(debugger, *thread);
        step_ = {*thread, origin};
    }
    // It may refuse the step.
    co_await steps_.before_resume(request);
    if (step_) shared_.say_once("With this debugger, other warps run during a step, and pass plain breakpoints.");
    for (const Match& match : std::exchange(matches_, {}))
        shared_.listener.on_search_output(
            fmt::format("Before this step, {} met a breakpoint's condition too.\n", describe_position(match.thread)));

    const Match shown = std::exchange(shown_, std::nullopt).value_or(Match{});
    if (std::ranges::count(debugger.breakpoints().all(), shown.entry) > 0) co_await let_waiting_warps_pass(shown);
    co_return std::nullopt;
}

Task<> WarpPolicy::warn_of_misread_names(SharedEntry entry, backend::GpuThread lane) {
    if (!checked_.insert(entry->status.id).second) co_return;
    std::string expressions = entry->condition.text;
    for (const debugger::LogPiece& piece : entry->spec.log_message)
        expressions += piece.is_expression ? " " + piece.text : "";
    const debugger::Context context{lane};
    try {
        co_await shared_.debugger.values().require_readable(context, expressions);
    } catch (const Error& error) {
        if (error.id() != ErrorId::unsupported) throw;
        shared_.say_once(std::string("A breakpoint's condition or message may be reading the wrong values. ") +
                         error.what());
    }
}

Task<> WarpPolicy::judge_lanes(SharedEntry entry, Threads lanes, backend::Kernel kernel, std::uint64_t address,
                               bool is_alone) {
    const std::string condition = entry->condition.text;
    co_await warn_of_misread_names(entry, lanes.front());
    std::vector<debugger::TestResult> results(lanes.size());
    // With several breakpoints here, the debugger does not say whose condition a lane met.
    if (entry->condition.withheld || (!is_alone && entry->condition.can_be_withheld())) {
        const CandidateFilter filter(condition, kernel, backend::SearchMode::exact);
        std::erase_if(lanes, [&filter](const backend::GpuThread& lane) {
            return filter.certain().in_thread(lane.block, lane.thread) == Truth::no;
        });
        results = co_await test_each(shared_.debugger, kernel, lanes, condition);
    }
    MatchCollector& collector =
        collectors_.try_emplace({entry->status.id, kernel.id}, shared_, entry, kernel, address).first->second;
    const auto met = static_cast<std::size_t>(std::ranges::count(results, true, &debugger::TestResult::is_met));
    const bool is_crowd = !entry->spec.is_quiet() && met >= MatchCollector::most_stops_at_once;
    for (std::size_t index = 0; index < lanes.size(); ++index) {
        if (!results[index].is_met) continue;
        collector.take(lanes[index], is_crowd ? fmt::format("{} lanes of this warp match, so only the first stops. {}",
                                                            met, results[index].failure)
                                              : results[index].failure);
        if (is_crowd) break;
    }
    co_await collector.print();
    collector.deliver(matches_, true);
}

Task<bool> WarpPolicy::passes(debugger::Stop& stop) {
    debugger::Debugger& debugger = shared_.debugger;
    if (debugger.api_error()) co_return co_await passes_api_error(stop);
    const auto* const on_gpu = std::get_if<backend::GpuThread>(&stop.thread);
    const std::optional<mi::BreakpointNumber> number = stop.breakpoint;
    if (on_gpu == nullptr || !number || debugger.breakpoints().find(*number) == nullptr)
        co_return co_await debugger.hits().passes(stop);

    const backend::GpuThread halted = *on_gpu;
    const debugger::Breakpoints::Entries entries = debugger.breakpoints().take_hits(*number);
    const backend::Kernel kernel = co_await kernel_of(debugger, halted);
    const std::uint64_t address = (co_await address_of(debugger, halted)).value_or(0);
    // A warp that is stepped from a breakpoint may still owe its hit there.
    const bool ends_step = step_ && step_->origin != address && std::ranges::count(stop.hits, step_->thread) > 0;
    const backend::GpuThread shown = ends_step ? step_.value_or(Step{}).thread : halted;
    for (const SharedEntry& entry : entries) {
        co_await debugger.hits().is_astray(*entry, halted);

        Threads lanes = stop.hits.empty() ? Threads{halted} : stop.hits;
        if (!is_plain(*entry)) co_await judge_lanes(entry, std::move(lanes), kernel, address, entries.size() == 1);
        if (is_plain(*entry) && (!step_ || ends_step)) matches_.push_back({shown, address, entry});
    }
    std::optional<debugger::Stop> found = next_match();
    if (!found) co_return true;
    found->explain(stop.explanation);
    found->ends_unknown_motion = stop.ends_unknown_motion;
    stop = *found;
    co_return false;
}

Task<bool> WarpPolicy::passes_api_error(debugger::Stop stop) {
    debugger::Debugger& debugger = shared_.debugger;
    if (debugger.on_api_error() == backend::ApiErrors::stop) co_return false;
    if (debugger.on_api_error() == backend::ApiErrors::hide) co_return true;
    const Diagnosis diagnosis = co_await diagnose(debugger, stop.thread);
    shared_.say_once(diagnosis.text.substr(0, diagnosis.text.find('\n')));
    co_return true;
}

Task<debugger::StopPolicy::Verdict> WarpPolicy::on_stop(debugger::Stop stop) {
    if (stop.ends_unknown_motion) step_.reset();
    matches_.clear();
    Verdict verdict = co_await steps_.on_stop(std::move(stop));
    if (std::holds_alternative<debugger::Stop>(verdict)) sum_up();
    co_return verdict;
}

void WarpPolicy::sum_up() {
    for (auto& [key, collector] : collectors_) collector.sum_up(false);
}

}  // namespace gpudap::gpu
