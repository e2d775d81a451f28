#include "gpu/stops/each_warp_hits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "gpu/diagnosis/diagnosis.hpp"
#include "gpu/search/candidate_filter.hpp"
#include "gpu/search/thread_reads.hpp"
#include "gpu/threads/thread_facts.hpp"

namespace gpudap::gpu {
namespace {

bool is_plain(const debugger::Binding& binding) {
    return binding.condition.text.empty() && !binding.spec.is_quiet();
}

Task<std::optional<std::uint64_t>> address_of(debugger::Debugger& debugger, debugger::AnyThread thread) {
    const debugger::Stacks::Stack stack = co_await debugger.stacks().stack(thread, 1);
    co_return stack.frames.empty() ? std::nullopt : stack.frames.front().address;
}

}  // namespace

// The debugger holds a hit for each such warp, and passes those far quicker than we could, by a halt and a resume each.
Task<> EachWarpHits::let_waiting_warps_pass(Match shown, std::optional<backend::GpuThread> stepped) {
    debugger::Debugger& debugger = shared_.debugger;
    const auto is_reported = [&](const backend::GpuThread& thread) {
        const std::optional<mi::ThreadId> id = debugger.backend().threads().id_of(thread);
        return id == debugger.backend().threads().id_of(shown.thread) ||
               (stepped && id == debugger.backend().threads().id_of(*stepped));
    };
    std::set<std::optional<mi::ThreadId>> waiting;
    const std::vector<backend::Kernel> kernels = co_await debugger.kernels();
    for (const backend::Kernel& kernel : kernels) {
        const std::vector<backend::WarpLanes> warps = co_await debugger.warps(kernel);
        for (const backend::WarpLanes& warp : warps) {
            const backend::GpuThread member{kernel.device, kernel.id, warp.block, warp.member};
            if (std::ranges::count(shown.binding->addresses, warp.address) > 0 && !is_reported(member))
                waiting.insert(debugger.backend().threads().id_of(member));
        }
    }
    if (!waiting.empty()) debugger.bindings().ignore_hits(*shown.binding, waiting.size());
}

std::optional<debugger::Stop> EachWarpHits::next_match() {
    const std::vector<debugger::SharedBinding> wanted = shared_.debugger.bindings().all();
    std::erase_if(matches_, [&wanted](const Match& match) { return std::ranges::count(wanted, match.binding) == 0; });
    if (matches_.empty()) return std::nullopt;
    const Match match = matches_.front();
    matches_.pop_front();
    if (is_plain(*match.binding)) shown_ = match;
    return debugger::Stop{.reason = debugger::StopReason::breakpoint,
                          .thread = match.thread,
                          .breakpoint = match.binding->number,
                          .explanation = match.explanation};
}

Task<std::optional<debugger::Stop>> EachWarpHits::stop_owed_before(const debugger::Motion& motion) {
    co_return motion.is_step() ? std::nullopt : next_match();
}

Task<> EachWarpHits::before_motion(const debugger::Motion& motion) {
    const std::optional<backend::GpuThread> stepped = motion.stepped_gpu_thread();
    if (stepped) shared_.say_once("With this debugger, other warps run during a step, and pass plain breakpoints.");
    for (const Match& match : std::exchange(matches_, {}))
        shared_.listener.on_search_output(
            fmt::format("Before this step, {} met a breakpoint's condition too.\n", describe_position(match.thread)));

    const Match shown = std::exchange(shown_, std::nullopt).value_or(Match{});
    if (std::ranges::count(shared_.debugger.bindings().all(), shown.binding) > 0)
        co_await let_waiting_warps_pass(shown, stepped);
}

Task<> EachWarpHits::warn_of_misread_names(SharedBinding binding, backend::GpuThread lane) {
    if (!checked_.insert(binding->status.id).second) co_return;
    std::string expressions = binding->condition.text;
    for (const debugger::LogPiece& piece : binding->spec.log_message)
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

Task<> EachWarpHits::judge_lanes(SharedBinding binding, Threads lanes, backend::Kernel kernel, std::uint64_t address,
                                 bool is_alone) {
    const std::string condition = binding->condition.text;
    co_await warn_of_misread_names(binding, lanes.front());
    std::vector<debugger::TestResult> results(lanes.size());
    // With several breakpoints here, the debugger does not say whose condition a lane met.
    if (binding->condition.withheld || (!is_alone && binding->condition.can_be_withheld())) {
        const CandidateFilter filter(condition, kernel, backend::SearchMode::exact);
        std::erase_if(lanes, [&filter](const backend::GpuThread& lane) {
            return filter.by_coordinates().in_thread(lane.block, lane.thread) == Truth::no;
        });
        results = co_await test_each(shared_.debugger, kernel, lanes, condition);
    }
    MatchCollector& collector =
        collectors_.try_emplace({binding->status.id, kernel.id}, shared_, binding, kernel, address).first->second;
    const auto met = static_cast<std::size_t>(std::ranges::count(results, true, &debugger::TestResult::is_met));
    const bool is_crowd = !binding->spec.is_quiet() && met >= MatchCollector::most_stops_at_once;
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

Task<bool> EachWarpHits::passes(debugger::Halt& halt, const debugger::Motion& motion) {
    matches_.clear();
    if (halt.is_hidden) co_return true;
    debugger::Stop& stop = halt.stop;
    debugger::Debugger& debugger = shared_.debugger;
    if (debugger.api_error()) co_return co_await passes_api_error(stop);
    const auto* const on_gpu = std::get_if<backend::GpuThread>(&stop.thread);
    const std::optional<mi::BreakpointNumber> number = stop.breakpoint;
    if (on_gpu == nullptr || !number || debugger.bindings().find(*number) == nullptr)
        co_return co_await debugger.hits().passes(stop);

    const backend::GpuThread halted = *on_gpu;
    const std::vector<debugger::SharedBinding> hit = debugger.bindings().take_hits(*number);
    const backend::Kernel kernel = co_await kernel_of(debugger, halted);
    const std::uint64_t address = (co_await address_of(debugger, halted)).value_or(0);
    // A warp that is stepped from a breakpoint may still owe its hit there.
    const std::optional<backend::GpuThread> stepped = motion.stepped_gpu_thread();
    const bool ends_step =
        stepped && motion.origin && motion.origin->address != address && std::ranges::count(stop.hits, *stepped) > 0;
    const backend::GpuThread shown = ends_step ? stepped.value_or(halted) : halted;
    for (const SharedBinding& binding : hit) {
        co_await debugger.hits().is_astray(*binding, halted);

        Threads lanes = stop.hits.empty() ? Threads{halted} : stop.hits;
        if (!is_plain(*binding)) co_await judge_lanes(binding, std::move(lanes), kernel, address, hit.size() == 1);
        if (is_plain(*binding) && (!stepped || ends_step)) matches_.push_back({shown, address, binding});
    }
    std::optional<debugger::Stop> found = next_match();
    if (!found) co_return true;
    found->explain(stop.explanation);
    stop = *found;
    co_return false;
}

Task<bool> EachWarpHits::passes_api_error(debugger::Stop stop) {
    debugger::Debugger& debugger = shared_.debugger;
    if (debugger.on_api_error() == backend::ApiErrors::stop) co_return false;
    if (debugger.on_api_error() == backend::ApiErrors::hide) co_return true;
    const Diagnosis diagnosis = co_await diagnose(debugger, stop);
    shared_.say_once(diagnosis.text.substr(0, diagnosis.text.find('\n')));
    co_return true;
}

Task<> EachWarpHits::before_report(debugger::Stop& /*stop*/) {
    sum_up();
    co_return;
}

void EachWarpHits::sum_up() {
    for (auto& [key, collector] : collectors_) collector.sum_up(false);
}

}  // namespace gpudap::gpu
