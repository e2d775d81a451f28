#include "debugger/debugger.hpp"

#include <algorithm>

#include "backend/short_names.hpp"
#include "base/error.hpp"
#include "debugger/breakpoints/breakpoint_setter.hpp"
#include "debugger/run/loader.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {

Debugger::Debugger(link::Channel& channel, backend::Backend backend, Bindings::Owner& breakpoint_owner, Events& events)
    : channel_(channel),
      backend_(std::move(backend)),
      events_(events),
      bindings_(channel, backend_.locations(), breakpoint_owner,
                [this] {
                    gates_.follow_bindings();
                    monitors_.follow_bindings();
                }),
      selection_(channel, backend_.threads()),
      symbols_(channel, selection_, backend_.instructions()),
      host_threads_(channel, selection_, backend_.threads()),
      values_(channel, selection_, stacks_, modules_, code_, backend_, fault_),
      memory_(selection_, host_threads_, values_.device_memory(), backend_.memory(), channel.shares_files()),
      console_(selection_, values_, memory_, backend_),
      registers_(selection_, backend_.instructions()),
      hits_(bindings_, selection_, stacks_, symbols_, values_,
            [&events](const std::string& text) { events.on_message(text); }),
      traps_(channel),
      pipeline_(hits_, {stacks_, symbols_, entry_holds_, bindings_, backend_}, {stacks_, probes_, gates_, traps_},
                [this](Stop& stop) { return before_report(stop); }),
      run_(channel, selection_, backend_, pipeline_, tasks_, *this),
      chatter_(backend_.messages()) {
    channel_.observe(*this);
}

Task<> Debugger::load(Target target) {
    target_ = target;
    if (target.steps_into_toolkit) pipeline_.step_into_toolkit();
    if (!target.is_started_by_us()) host_threads_.expect_strangers();
    Loader loader(channel_, backend_.setup(), backend_.stops(), target, [this](const std::string& text) {
        note_gpu_trouble(text);
        events_.on_message(text);
    });
    run_.signals().reserve_sigstop();
    co_await loader.configure();
    co_await selection_.hold_settings();
    for (const SetupCommand& command : target.setup_commands) run_.signals().note_users_command(command.text);
    if (target.is_core_dump()) {
        bindings_.close("A core dump does not run, so it stops at no breakpoint.");
        // For a GPU's dump alone, the debugger makes up a host thread.
        if (target.host_core_file.empty() && !target.through_pipe) host_threads_.hide();
        co_await loader.start_probes();
        const Loader::CoreDump dump = co_await loader.open_core();
        if (!dump.has_host_threads) host_threads_.hide();
        note_stop(dump.results);
        run_.use_core_dump(dump.stop);
        co_return;
    }

    delays_printf_ = !co_await loader.ask_for_printf_flushing();
    if (target.is_started_by_us()) co_await loader.load_program();
    co_await loader.start_probes();
    if (!target.remote.empty()) co_await loader.connect();
    if (!target.is_started_by_us() && !processes_.has_process())
        throw Error(ErrorId::launch_failed, describe_failed_attach(target.process.value_or(0), first_words_));
    if (!target.is_started_by_us()) co_await run_.await_first_stop();
    if (target.ignores_breakpoints) {
        bindings_.close("The program runs without debugging.");
    } else {
        bindings_.open(backend_.stops().hit_reporting() == backend::HitReporting::whole_gpu,
                       target.gpu_options.search != backend::SearchMode::debugger);
    }
}

Task<> Debugger::start() {
    using Entry = RunControl::Entry;
    const Entry stop = target_.attaches ? Entry::stay : Entry::stop_at_main;
    return run_.start(target_.stop_on_entry ? stop : Entry::run_on);
}

Task<> Debugger::detach() {
    bindings_.close("The debugger has let go of the program.");
    host_threads_.hide();
    return run_.leave(RunControl::Leaving::detach);
}

Task<> Debugger::kill() {
    bindings_.close("The program has ended.");
    host_threads_.hide();
    return run_.leave(RunControl::Leaving::kill);
}

Task<> Debugger::ask_to_end() {
    bindings_.close("The program is ending.");
    return run_.ask_to_end();
}

void Debugger::on_closed() {
    if (bindings_.is_open()) bindings_.close("The debug session has ended.");
    run_.on_debugger_gone();
}

void Debugger::set_exception_filters(const ExceptionFilters& filters) {
    if (target_.ignores_breakpoints) return;
    const bool stops_at_nans = filters.nans || target_.gpu_options.stops_at_nans;
    if (has_gpu())
        monitors_.stop_at_numbers((stops_at_nans ? backend::monitoring::nans : 0) |
                                  (filters.infinities ? backend::monitoring::infinities : 0));
    const bool stops = filters.api_errors;
    if (std::exchange(stops_at_api_errors_, stops) == stops) return;
    if (stops) events_.on_message(backend_.setup().api_stop_notice());
    if (const std::optional<mi::Command> command = backend_.setup().on_api_error(on_api_error()))
        channel_.post(*command, link::Effect::control);
}

void Debugger::announce(std::optional<mi::ThreadId> new_thread) {
    if (new_thread) events_.on_host_thread(*new_thread, true);
}

Task<> Debugger::take_stop(mi::Value results) {
    run_.on_record_coming();
    try {
        co_await backend_.stops().study_stop(channel_, results);
    } catch (const Error& error) {
        if (error.id() == ErrorId::debugger_gone) co_return;
        events_.on_message(std::string("The GPU thread of this stop cannot be found: ") + error.what() + "\n");
    }
    if (const std::optional<mi::ThreadId> thread = backend_.stops().unplaced_thread(results))
        announce(host_threads_.add(*thread));
    note_stop(results);
    run_.on_stop_record(results);
}

void Debugger::note_stop(const mi::Value& stop_results) {
    const backend::Stops& stops = backend_.stops();
    line_of_halt_ = mi::read_frame(stop_results["frame"]).source;
    const std::string console = recent_console_.take();
    fault_ = stops.read_fault(stop_results, console);
    api_error_ = stops.read_api_error(stop_results, console);
    const std::optional<backend::GpuPlace> place = stops.read_place(stop_results);
    if (place) selection_.note_place(*place);
    is_at_alarm_ = place && monitors_.has_warp_waiting_in(place->thread.block) &&
                   mi::read_stop(stop_results).signal_name == "SIGTRAP";
    if (is_at_alarm_) fault_.reset();
}

Task<backend::Dim3> Debugger::launched_grid(backend::Kernel kernel) {
    if (const auto known = launched_grids_.find(kernel.id); known != launched_grids_.end()) co_return known->second;
    backend::Dim3 grid = kernel.grid_dim;
    try {
        grid = co_await backend_.residency().launched_grid(channel_, kernel);
        launched_grids_[kernel.id] = grid;
    } catch (const Error& error) {
        if (error.id() != ErrorId::not_recorded) throw;
    }
    co_return grid;
}

Task<std::vector<backend::Kernel>> Debugger::kernels() {
    if (kernels_) co_return *kernels_;
    selection_.forget();
    std::vector<backend::Kernel> found = co_await backend_.residency().kernels(channel_);
    std::vector<std::string> names;
    names.reserve(found.size());
    for (backend::Kernel& kernel : found) names.push_back(kernel.whole_name = kernel.name);
    names = backend::distinct_short_names(names);
    for (std::size_t index = 0; index < found.size(); ++index) found[index].name = std::move(names[index]);
    for (backend::Kernel& kernel : found) {
        const backend::Dim3 launched = co_await launched_grid(kernel);
        if (std::exchange(kernel.grid_dim, launched) != launched) backend_.threads().correct_grid(kernel);
    }
    kernels_ = found;
    co_return found;
}

Task<std::optional<backend::Kernel>> Debugger::kernel(std::int64_t id) {
    if (stepped_kernel_ && stepped_kernel_->id == id) co_return stepped_kernel_;
    const std::vector<backend::Kernel> all = co_await kernels();
    const auto found = std::ranges::find(all, id, &backend::Kernel::id);
    if (found == all.end()) co_return std::nullopt;
    co_return *found;
}

void Debugger::read_afresh() {
    stepped_kernel_.reset();
    launched_grids_.clear();
    host_threads_.forget();
    values_.read_afresh();
    probes_.forget();
    modules_.forget_all();
    entry_holds_.forget();
    code_.forget();
}

Task<std::vector<backend::BlockRange>> Debugger::resident_blocks(backend::Kernel kernel) {
    selection_.forget();
    co_return co_await backend_.residency().resident_blocks(channel_, std::move(kernel));
}

Task<std::vector<backend::RaisedFault>> Debugger::raised_faults(backend::Kernel kernel,
                                                                std::vector<backend::Dim3> blocks) {
    selection_.forget();
    co_return co_await backend_.residency().raised_faults(channel_, std::move(kernel), std::move(blocks));
}

Task<std::vector<backend::ThreadRun>> Debugger::thread_runs(backend::Kernel kernel,
                                                            std::optional<backend::Dim3> block) {
    selection_.forget();
    std::vector<backend::ThreadRun> runs =
        co_await backend_.residency().thread_runs(channel_, std::move(kernel), block);
    co_return co_await entry_holds_.without_detours(std::move(runs));
}

Task<std::vector<backend::WarpLanes>> Debugger::warps(backend::Kernel kernel, std::optional<backend::Dim3> block) {
    selection_.forget();
    std::vector<backend::WarpLanes> warps = co_await backend_.residency().warps(channel_, std::move(kernel), block);
    co_return co_await entry_holds_.without_detours(std::move(warps));
}

Task<std::optional<std::uint64_t>> Debugger::dynamic_shared_size(GpuThread thread) {
    selection_.forget();
    const std::optional<std::string> size = co_await backend_.residency().dynamic_shared_size(channel_, thread.device);
    if (!size) co_return std::nullopt;
    const Context context{thread};
    const link::Reply reply = co_await selection_.read(context, mi::commands::evaluate(*size));
    co_return reply.record.results["value"].number<std::uint64_t>();
}

void Debugger::on_resumed() {
    fault_.reset();
    api_error_.reset();
    is_at_alarm_ = false;
    monitors_.on_resumed();
    // What the debugger announces while the program is halted is no new launch.
    backend_.launches().take_announced();
    run_.on_resumed();
}

void Debugger::on_record(const mi::AsyncRecord& record) {
    const int id = record.results["id"].number<int>().value_or(0);
    processes_.on_record(record);
    probes_.on_record(record);
    gates_.on_record(record);
    monitors_.on_record(record);
    modules_.on_record(record);
    entry_holds_.on_record(record);
    if (record.results.has("bkpt")) backend_.stops().on_breakpoint(record.results["bkpt"]);
    if (record.is_stop()) {
        chatter_.on_halt();
        tasks_.start(take_stop(record.results));
    } else if (record.name == "thread-created") {
        announce(host_threads_.on_created(mi::ThreadId{id}));
    } else if (record.name == "thread-exited") {
        if (host_threads_.on_exited(mi::ThreadId{id})) events_.on_host_thread(mi::ThreadId{id}, false);
        run_.on_thread_exited(mi::ThreadId{id});
    } else if (record.name == "thread-group-started") {
        bindings_.on_program_started();
    } else if (record.name == "thread-group-exited") {
        const bool has_survivor = processes_.has_process() && !host_threads_.names().empty();
        if (has_survivor)
            run_.on_other_process_gone(host_threads_.names().begin()->first, record.results["id"].text() == "i1");
        if (!has_survivor) run_.on_process_gone(mi::read_exit_code(record.results));
    } else if (record.name == "breakpoint-created") {
        for (const mi::Breakpoint& made : mi::read_breakpoints(record.results)) bindings_.on_created(made);
    } else if (record.name == "breakpoint-modified") {
        for (const mi::Breakpoint& changed : mi::read_breakpoints(record.results)) bindings_.on_modified(changed);
    } else if (record.name == "breakpoint-deleted") {
        bindings_.on_deleted(mi::BreakpointNumber{id});
    } else if (record.name == "probe-output") {
        events_.on_message(record.results["text"].view());
    } else if (record.name == "alarm-overdue") {
        run_.on_alarm_overdue();
    } else if (record.name == "probes-ready" && !record.results.has("helper") && !run_.is_core_dump()) {
        values_.device_memory().addresses().note_that_reports_may_lag();
    } else if (record.name == "memory-freed") {
        values_.device_memory().addresses().note_freed(record.results["ranges"]);
    }
}

void Debugger::note_gpu_trouble(std::string_view text) {
    if (gpu_trouble_.empty() && backend_.messages().means_gpu_is_out_of_reach(text)) gpu_trouble_ = mi::trim(text);
}

void Debugger::on_console(std::string_view text) {
    if (backend_.launches().take_console(text)) return;
    recent_console_.add(text);
    processes_.on_console(text);
    announce(host_threads_.on_console(text));
    note_gpu_trouble(text);
    events_.on_message(chatter_.pass_console(text, on_api_error() == backend::ApiErrors::stop));
}

void Debugger::on_notice(std::string_view text) {
    if (!processes_.has_process() && run_.state() == RunState::loaded) first_words_ += text;
    bindings_.on_notice(text);
    note_gpu_trouble(text);
    events_.on_message(chatter_.pass_warnings(text));
    const std::string_view advice = fault_is_told_ ? "" : backend_.messages().advice_on_missed_fault(text);
    fault_is_told_ = fault_is_told_ || !advice.empty();
    events_.on_message(advice);
}

Task<> Debugger::before_report(Stop& stop) {
    values_.note_return(stop.thread, stop.return_variable);
    events_.on_message(monitors_.take_unmonitored_notice());
    fault_is_told_ = fault_is_told_ || (stop.reason == StopReason::exception && !stop.is_alarm &&
                                        std::holds_alternative<GpuThread>(stop.thread));
    return events_.before_report(stop);
}

// No signal ends a GPU step in a program that blocks SIGINT. But a step that goes on for ever goes round in its line.
Task<> Debugger::trap_stepped_line() {
    const std::optional<std::uint64_t> origin = run_.origin_of_gpu_step();
    if (!origin || backend_.stops().hit_reporting() != backend::HitReporting::whole_gpu) co_return;
    try {
        std::set<std::uint64_t> addresses = co_await symbols_.last_instructions_in_line(*origin);
        if (run_.origin_of_gpu_step() == origin) co_await traps_.keep_only(std::move(addresses));
    } catch (const Error& error) {
        if (!error.is_of_link()) events_.on_message(std::string("The step cannot be ended: ") + error.what() + "\n");
    }
}

void Debugger::on_late_answer(const mi::Value& results) {
    delete_if_made(channel_, results);
}

void Debugger::on_lost(const std::string& reason) {
    bindings_.close(reason);
    host_threads_.hide();
    events_.on_debugger_lost(reason);
    run_.on_debugger_gone();
}

void Debugger::on_halted() {
    stacks_.forget();
    python_.forget();
    values_.forget();
    const std::optional<GpuThread> stepped = run_.stepped_gpu_thread();
    code_.forget();
    if (!stepped) host_threads_.forget();
    if (!stepped) modules_.forget_addresses();
    if (!stepped) entry_holds_.forget();
    for (const backend::Kernel& each : std::exchange(kernels_, std::nullopt).value_or(std::vector<backend::Kernel>())) {
        if (stepped && each.id == stepped->kernel) stepped_kernel_ = each;
    }
    if (!stepped || (stepped_kernel_ && stepped_kernel_->id != stepped->kernel)) stepped_kernel_.reset();
}

void Debugger::on_stopped(const Stop& stop) {
    events_.on_stopped(stop);
    if (stop.breakpoint) bindings_.on_stopped_at(*stop.breakpoint);
}

void Debugger::on_exited(const Exit& exit) {
    bindings_.close("The program has ended.");
    host_threads_.hide();
    events_.on_message(monitors_.take_unmonitored_notice());
    tasks_.start(report_exit(exit));
}

Task<> Debugger::report_exit(Exit exit) {
    try {
        co_await events_.before_exit();
    } catch (const Error& error) {
        // The run has been ended or replaced meanwhile.
        if (error.id() == ErrorId::debugger_gone) co_return;
    }
    events_.on_exited(exit.code, exit.signal_name);
}

}  // namespace gpudap::debugger
