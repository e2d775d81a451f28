#include "gpu/search/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "gpu/search/start_order.hpp"
#include "gpu/stops/waiting_hit.hpp"
#include "gpu/threads/geometry.hpp"
#include "gpu/threads/thread_facts.hpp"
#include "gpu/views/thread_locations.hpp"

namespace gpudap::gpu {
namespace {

/// These tests take about a second.
constexpr std::size_t most_tests_before_a_step = 2048;

debugger::Stop stop_for(const Match& match) {
    return {.reason = debugger::StopReason::breakpoint,
            .thread = match.thread,
            .breakpoint = match.binding->number,
            .explanation = match.explanation};
}

}  // namespace

Task<std::optional<std::string>> Search::set_goal(backend::GpuThread origin, backend::GpuThread target) {
    if (shared_.debugger.backend().stops().hit_reporting() != backend::HitReporting::whole_gpu)
        throw Error(
            ErrorId::unsupported,
            "With this debugger there is no 'gpu goto'. Give a breakpoint a condition on blockIdx and threadIdx.");
    goto_ = co_await GotoSearch::plan(shared_, origin, target);
    co_return goto_ ? std::optional(goto_->describe_goal()) : std::nullopt;
}

bool Search::is_active() const {
    const debugger::Bindings& bindings = shared_.debugger.bindings();
    return goto_ || std::ranges::any_of(bindings.all(),
                                        [&](const SharedBinding& binding) { return bindings.is_searched(*binding); });
}

void Search::update_searches() {
    const debugger::Bindings& bindings = shared_.debugger.bindings();
    for (BreakpointSearch& breakpoint_search : searches_) {
        if (!breakpoint_search.is_current()) breakpoint_search.sum_up();
        if (!breakpoint_search.is_current())
            std::erase_if(matches_, [&breakpoint_search](const Match& match) {
                return match.binding == breakpoint_search.binding();
            });
    }
    searches_.remove_if([](const BreakpointSearch& breakpoint_search) { return !breakpoint_search.is_current(); });
    for (const SharedBinding& binding : bindings.all()) {
        if (!bindings.is_searched(*binding) || std::ranges::count(searches_, binding, &BreakpointSearch::binding) > 0)
            continue;
        const auto stops = [](const BreakpointSearch& breakpoint_search) {
            return breakpoint_search.binding()->spec.log_message.empty();
        };
        searches_.emplace(binding->spec.log_message.empty() ? searches_.end() : std::ranges::find_if(searches_, stops),
                          shared_, binding, is_at_stop_);
    }
}

void Search::tell_of(Match& match, std::string_view when) {
    if (std::exchange(match.is_told, true)) return;
    const std::string& condition = match.binding->condition.text;
    notes_ += fmt::format("{} this step, {} met the breakpoint {}. ", when, describe_position(match.thread),
                          condition.empty() ? "hit count" : "condition '" + condition + "'");
}

void Search::on_halt(const debugger::Stop& stop, std::optional<backend::GpuThread> stepped) {
    shared_.waiting_threads.forget();
    halted_ = stop.thread;
    has_faulted_ =
        stop.reason == debugger::StopReason::exception && std::holds_alternative<backend::GpuThread>(stop.thread);
    held_fault_.reset();
    owes_other_breakpoints_ = false;
    has_stepped_ = stepped.has_value();
    if (stepped) {
        for (BreakpointSearch& breakpoint_search : searches_) breakpoint_search.on_stepped(*stepped);
        return;
    }
    // Only a step, or a command from the console, lets the threads go with anything left over.
    for (Match& match : matches_) tell_of(match, "Before");
    matches_.clear();
    is_at_stop_ = false;
    const bool has_skipped = std::exchange(coverage_, std::nullopt).value_or(Coverage::complete) != Coverage::complete;
    if (has_skipped)
        notes_ += "This step let threads go that waited at a conditional breakpoint and had not been tested yet. ";
    for (BreakpointSearch& breakpoint_search : searches_) {
        if (has_skipped) shared_.debugger.gates().stop_counting(*breakpoint_search.binding());
        breakpoint_search.on_all_ran();
    }
}

Task<Coverage> Search::scan_all(ScanScope scope) {
    for (BreakpointSearch& breakpoint_search : searches_) {
        const Coverage coverage = co_await breakpoint_search.scan(scope, matches_);
        if (coverage != Coverage::complete) co_return coverage;
    }
    co_return Coverage::complete;
}

Task<std::optional<debugger::Stop>> Search::scan(ScanScope scope) {
    update_searches();
    scope.is_after_fault = has_faulted_;
    if (has_faulted_ && !held_fault_) {
        coverage_ = Coverage::complete;
        co_return std::nullopt;
    }
    debugger::Stop pause{debugger::StopReason::pause, halted_};
    try {
        const Coverage coverage = co_await scan_all(scope);
        if (!scope.warp) coverage_ = coverage;
        if (coverage != Coverage::paused) co_return std::nullopt;
        pause.explain("Paused while testing the threads that wait at a breakpoint. Continue goes on with the rest.");
    } catch (const Error& error) {
        if (error.is_of_link()) throw;
        shared_.debugger.bindings().stop_searching();
        pause.explain(error.what());
        pause.explain(
            "So conditions are left to the debugger from here on, and threads that wait at a breakpoint now will pass "
            "untested.");
    }
    co_return pause;
}

Task<bool> Search::still_waits(Match match) {
    if (!has_stepped_) co_return true;
    const debugger::AnyThread thread = match.thread;
    try {
        const debugger::Stacks::Stack stack = co_await shared_.debugger.stacks().stack(thread, 1);
        co_return !stack.frames.empty() && stack.frames.front().address == match.address;
    } catch (const Error& error) {
        if (error.id() != ErrorId::not_resident) throw;
        co_return false;
    }
}

Task<std::optional<debugger::Stop>> Search::next_stop() {
    const ScanScope everyone;
    std::optional<debugger::Stop> stop;
    if (goto_ && !held_fault_) stop = co_await goto_->check(halted_);
    if (stop) goto_.reset();
    if (!stop && std::exchange(owes_other_breakpoints_, false))
        stop = co_await find_waiting_hit(shared_.debugger, shared_.waiting_threads);
    update_searches();
    while (!stop) {
        if (matches_.empty()) stop = co_await scan(everyone);
        // A breakpoint may have been removed meanwhile.
        update_searches();
        if (stop || (matches_.empty() && coverage_ != Coverage::partial)) break;
        if (matches_.empty()) continue;
        Match match = std::move(matches_.front());
        matches_.pop_front();
        const bool waits = co_await still_waits(match);
        if (waits) stop = stop_for(match);
        if (!waits) tell_of(match, "Before");
    }
    if (stop && held_fault_)
        stop->explain("Another thread has faulted meanwhile, so this one cannot go on. Continue to see the fault.");
    co_return stop ? stop : take_held_fault();
}

std::optional<debugger::Stop> Search::take_held_fault() {
    if (held_fault_) matches_.clear();
    return std::exchange(held_fault_, std::nullopt);
}

Task<> Search::show_matches_before(debugger::Stop& fault) {
    held_fault_ = fault;
    const std::optional<debugger::Stop> first = co_await next_stop();
    fault = first.value_or(fault);
}

// Other threads' matches do not cut a step short. They wait for the next continue, if the step leaves them where they
// are.
Task<bool> Search::passes_in_step(debugger::Stop& stop, backend::GpuThread stepping) {
    const ScanScope scope{has_stepped_ ? std::optional(stepping) : std::nullopt};
    const std::size_t older = matches_.size();
    const std::optional<debugger::Stop> broken_off = co_await scan(scope);
    const auto own = std::ranges::find(matches_, stepping, &Match::thread);
    const bool stops = broken_off || own != matches_.end();
    if (stops) stop = broken_off ? *broken_off : stop_for(*own);
    if (!broken_off && stops) matches_.erase(own);
    for (std::size_t index = older; index < matches_.size(); ++index) tell_of(matches_[index], "During");
    co_return !stops;
}

Task<bool> Search::passes(debugger::Halt& halt, std::optional<backend::GpuThread> stepping) {
    debugger::Stop& stop = halt.stop;
    debugger::Debugger& debugger = shared_.debugger;
    const std::optional<mi::BreakpointNumber> number = stop.breakpoint;
    if (stop.reason == debugger::StopReason::breakpoint && debugger.gates().is_halting_function(stop.function)) {
        debugger.probes().forget();
        halt.is_hidden = true;
    }
    co_await debugger.gates().arm();
    bool passed = halt.is_hidden || (number && (debugger.traps().owns(*number) || debugger.gates().owns(*number)));
    if (!passed) passed = co_await debugger.hits().passes(stop);
    if (has_faulted_ && !stepping && is_active()) co_await show_matches_before(stop);
    if (!passed || !std::holds_alternative<backend::GpuThread>(stop.thread) || !is_active()) co_return passed;
    if (stepping) co_return co_await passes_in_step(stop, *stepping);

    update_searches();
    for (BreakpointSearch& breakpoint_search : searches_) {
        if (breakpoint_search.binding()->number == number)
            breakpoint_search.on_hit(std::get<backend::GpuThread>(stop.thread));
    }
    owes_other_breakpoints_ = true;
    const std::optional<debugger::Stop> found = co_await next_stop();
    if (found) stop = *found;
    co_return !found;
}

Task<> Search::before_step(backend::GpuThread thread) {
    if (!is_active()) co_return;
    const ScanScope own_warp{thread};
    const ScanScope quick{.tests_left = most_tests_before_a_step};
    std::optional<debugger::Stop> broken_off = co_await scan(own_warp);
    if (!broken_off && !coverage_) broken_off = co_await scan(quick);
    if (broken_off) notes_ += broken_off->explanation + " ";

    const backend::Kernel kernel = co_await kernel_of(shared_.debugger, thread);
    const auto moves_along = [&](const Match& match) { return share_a_warp(match.thread, thread, kernel); };
    for (Match& match : matches_) {
        if (moves_along(match) && match.thread != thread) tell_of(match, "Before");
    }
    std::erase_if(matches_, moves_along);
}

Task<> Search::hold_blocks() {
    debugger::HeldBlocks::Wanted wanted;
    if (goto_) wanted = goto_->blocks_to_hold();
    for (BreakpointSearch& breakpoint_search : searches_) {
        if (!breakpoint_search.is_spent() && !has_faulted_) co_await breakpoint_search.name_blocks_to_hold(wanted);
    }
    co_await shared_.debugger.held_blocks().keep_only(std::move(wanted));
}

Task<> Search::before_run() {
    update_searches();
    co_await hold_blocks();
    debugger::Bindings& bindings = shared_.debugger.bindings();
    std::set<std::uint64_t> traps = shared_.debugger.held_blocks().traps();
    if (goto_) traps.merge(goto_->next_traps());
    const bool are_new_blocks_caught = goto_ && goto_->catches_new_blocks();
    for (const SharedBinding& binding : bindings.all()) {
        if (!bindings.is_searched(*binding)) bindings.suspend(*binding, goto_ && goto_->covers(*binding));
    }
    // One trap is set before another goes, so that the code is never without.
    std::vector<SharedBinding> replaced;
    for (BreakpointSearch& breakpoint_search : searches_) {
        std::set<std::uint64_t> stand_ins;
        if (!breakpoint_search.is_spent() && !has_faulted_)
            stand_ins = co_await breakpoint_search.stand_ins(are_new_blocks_caught);
        const bool is_replaced = !stand_ins.empty() && !breakpoint_search.is_on_host_too();
        if (!is_replaced) bindings.suspend(*breakpoint_search.binding(), breakpoint_search.is_spent());
        if (is_replaced) replaced.push_back(breakpoint_search.binding());
        traps.merge(stand_ins);
    }
    if (goto_ || !traps.empty()) shared_.debugger.traps().keep_in_code_at_halts();
    co_await shared_.debugger.gates().arm();
    try {
        co_await shared_.debugger.traps().keep_only(std::move(traps));
    } catch (const Error&) {
        // Every later continue would otherwise fail in the same way.
        goto_.reset();
        throw;
    }
    for (const SharedBinding& binding : replaced) bindings.suspend(*binding, true);
}

Task<> Search::warn_of_unstarted_clusters(backend::GpuThread stopped) {
    debugger::Debugger& debugger = shared_.debugger;
    if (has_faulted_ || debugger.run().is_core_dump() || !debugger.selection().has_clusters(stopped.kernel)) co_return;
    const backend::Kernel kernel = co_await kernel_of(debugger, stopped);
    const std::string warning = fmt::format(
        "{} runs in clusters, and its last ones are not on the GPU. To resume such a launch can lock up the driver, "
        "for every program on that GPU, above all with a breakpoint on the kernel's first line. It is safer to restart "
        "with a grid that the GPU holds at once.",
        kernel.name);
    if (shared_.said.contains(warning)) co_return;
    const IndexSet resident = co_await resident_blocks(debugger, kernel);
    if (!resident.empty() && StartOrder::of(debugger, kernel).last_turn_of(resident) + 1 != volume(kernel.grid_dim))
        shared_.say_once(warning);
}

// While the user is in charge, the debugger holds only the user's breakpoints and their gates.
Task<> Search::before_report(debugger::Stop& stop) {
    shared_.debugger.held_blocks().let_all_go();
    if (goto_) notes_ += "This stop came first, and ends the run until " + goto_->describe_goal() + ". ";
    goto_.reset();
    is_at_stop_ = true;
    stop.explain(std::exchange(notes_, {}) + shared_.debugger.gates().take_missed_matches());
    for (BreakpointSearch& breakpoint_search : searches_) breakpoint_search.sum_up();
    shared_.listener.on_search_over();
    debugger::Bindings& bindings = shared_.debugger.bindings();
    for (const SharedBinding& binding : bindings.all()) bindings.suspend(*binding, false);
    const std::set<std::uint64_t> none;
    co_await shared_.debugger.traps().keep_only(none);
    if (const auto* const thread = std::get_if<backend::GpuThread>(&stop.thread))
        co_await warn_of_unstarted_clusters(*thread);
}

void Search::on_program_ended(bool was_killed) {
    for (BreakpointSearch& breakpoint_search : searches_) breakpoint_search.close_launches({}, was_killed);
    if (goto_ && goto_->catches_new_blocks() && !was_killed) {
        notes_ += goto_->describe_lost_block();
    } else if (goto_) {
        notes_ += "The program ended before " + goto_->describe_goal() +
                  ": that thread had passed the line, or went another way.";
    }
    notes_.insert(0, shared_.debugger.gates().take_missed_matches());
    if (!notes_.empty()) shared_.listener.on_search_output(std::string(mi::trim(notes_)) + "\n");
    shared_.listener.on_search_over();
}

}  // namespace gpudap::gpu
