#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backend/backend.hpp"
#include "debugger/breakpoints/bindings.hpp"
#include "debugger/breakpoints/hit_judge.hpp"
#include "debugger/breakpoints/traps.hpp"
#include "debugger/code/gpu_code.hpp"
#include "debugger/console/chatter_filter.hpp"
#include "debugger/console/console.hpp"
#include "debugger/host_threads.hpp"
#include "debugger/memory/disassembler.hpp"
#include "debugger/memory/memory.hpp"
#include "debugger/probes/gates.hpp"
#include "debugger/probes/held_blocks.hpp"
#include "debugger/probes/monitors.hpp"
#include "debugger/process_facts.hpp"
#include "debugger/python/python_stacks.hpp"
#include "debugger/run/recent_text.hpp"
#include "debugger/run/run_control.hpp"
#include "debugger/run/target.hpp"
#include "debugger/selection.hpp"
#include "debugger/stacks.hpp"
#include "debugger/symbols/symbols.hpp"
#include "debugger/values/registers.hpp"
#include "debugger/values/values.hpp"
#include "link/channel.hpp"

namespace gpudap::debugger {

/// These events tell whoever presents the program of all that happens to it and its debugger.
class Events {
public:
    virtual ~Events() = default;
    /// This is the last chance to read, and to improve on the stop, before the user sees it. The task must not throw.
    virtual Task<> before_report(Stop& stop) = 0;
    virtual void on_stopped(const Stop& stop) = 0;
    /// `asked` is false if a console command resumed the program.
    virtual void on_running(bool asked) = 0;
    /// The program has ended, and the debugger can still be asked about its symbols.
    virtual Task<> before_exit() = 0;
    /// `signal_name` is set if a signal ended the program.
    virtual void on_exited(int code, const std::string& signal_name) = 0;
    virtual void on_host_thread(mi::ThreadId thread, bool started) = 0;
    virtual void on_program_output(std::string_view bytes) = 0;
    virtual void on_message(std::string_view text) = 0;
    virtual void on_debugger_lost(const std::string& reason) = 0;
};

/// These say at which of the GPU's troubles the user wants a stop.
struct ExceptionFilters {
    bool api_errors = false;
    bool nans = false;
    bool infinities = false;
};

/// This class stands for one debugger and its program. It owns the parts, and routes the debugger's records to them.
class Debugger final : private link::Channel::Observer, private RunControl::Listener {
public:
    Debugger(link::Channel& channel, backend::Backend backend, Bindings::Owner& breakpoint_owner, Events& events);

    /// This gets hold of the target and sets the breakpoints. Nothing runs until `start`.
    Task<> load(Target target);
    Task<> start();
    /// These leave the debugger with no program, and report no exit. A failure throws Error.
    Task<> detach();
    Task<> kill();
    /// This sends the program SIGTERM, and lets it run.
    Task<> ask_to_end();
    /// The owner must call this once it has closed the channel, which does not report that.
    void on_closed();
    const Target& target() const { return target_; }

    StopPipeline& pipeline() { return pipeline_; }
    RunControl& run() { return run_; }
    Selection& selection() { return selection_; }
    Stacks& stacks() { return stacks_; }
    PythonStacks& python() { return python_; }
    HostThreads& host_threads() { return host_threads_; }
    Values& values() { return values_; }
    Console& console() { return console_; }
    Memory& memory() { return memory_; }
    Disassembler& disassembler() { return disassembler_; }
    Registers& registers() { return registers_; }
    Symbols& symbols() { return symbols_; }
    GpuModules& modules() { return modules_; }
    EntryHolds& entry_holds() { return entry_holds_; }
    GpuCode& code() { return code_; }
    HitJudge& hits() { return hits_; }
    Bindings& bindings() { return bindings_; }
    backend::Launches& launches() { return backend_.launches(); }
    Traps& traps() { return traps_; }
    ProbeQueries& probes() { return probes_; }
    Gates& gates() { return gates_; }
    HeldBlocks& held_blocks() { return held_blocks_; }
    Monitors& monitors() { return monitors_; }

    /// This forgets what is kept across GPU steps, so that the reads at this stop depend neither on earlier stops nor
    /// on their own order. A recording needs that, because whoever walks through it may look at things in any order.
    void read_afresh();
    /// These add to what the target asks for.
    void set_exception_filters(const ExceptionFilters& filters);
    /// This says what the user wants done about an API error.
    backend::ApiErrors on_api_error() const {
        return stops_at_api_errors_ ? backend::ApiErrors::stop : target_.gpu_options.api_errors;
    }
    /// Each is set if the latest halt was for one.
    const std::optional<backend::ApiError>& api_error() const { return api_error_; }
    const std::optional<backend::Fault>& fault() const { return fault_; }
    /// The latest halt was for a monitor's trap.
    bool is_at_alarm() const { return is_at_alarm_; }
    /// A dump may not say that it is of a fault, which only a look at its threads then shows.
    void note_fault(backend::Fault fault) { fault_ = std::move(fault); }
    /// This is where the debugger said that the latest halt was.
    const std::optional<mi::SourceLine>& line_of_halt() const { return line_of_halt_; }
    /// The debugger cannot flush a kernel's printf output at a halt.
    bool delays_printf() const { return delays_printf_; }
    /// These are the debugger's words, if it has said that it cannot debug the GPU.
    const std::string& gpu_trouble() const { return gpu_trouble_; }

    const ProcessFacts& processes() const { return processes_; }
    const backend::Backend& backend() const { return backend_; }
    bool has_gpu() const { return backend_.sees_gpu(); }
    /// These throw Error under plain gdb. The kernels are read once per halt.
    Task<std::vector<backend::Kernel>> kernels();
    /// There is no result if the kernel is not running.
    Task<std::optional<backend::Kernel>> kernel(std::int64_t id);
    Task<std::vector<backend::BlockRange>> resident_blocks(backend::Kernel kernel);
    Task<std::vector<backend::RaisedFault>> raised_faults(backend::Kernel kernel, std::vector<backend::Dim3> blocks);
    Task<std::vector<backend::ThreadRun>> thread_runs(backend::Kernel kernel,
                                                      std::optional<backend::Dim3> block = std::nullopt);
    Task<std::vector<backend::WarpLanes>> warps(backend::Kernel kernel,
                                                std::optional<backend::Dim3> block = std::nullopt);
    /// This gives the bytes that the thread's launch asked for, or nothing if they cannot be read.
    Task<std::optional<std::uint64_t>> dynamic_shared_size(GpuThread thread);

private:
    void note_stop(const mi::Value& stop_results);
    Task<> before_report(Stop& stop);
    Task<backend::Dim3> launched_grid(backend::Kernel kernel);
    Task<> take_stop(mi::Value results);
    void announce(std::optional<mi::ThreadId> new_thread);
    void note_gpu_trouble(std::string_view text);
    Task<> trap_stepped_line();
    Task<> report_exit(Exit exit);

    void on_record(const mi::AsyncRecord& record) override;
    void on_resumed() override;
    void on_resume_failed(const std::string& message) override { run_.on_resume_failed(message); }
    void on_console(std::string_view text) override;
    void on_notice(std::string_view text) override;
    void on_program_output(std::string_view bytes) override { events_.on_program_output(bytes); }
    void on_lost(const std::string& reason) override;
    void on_stalled(const std::string& reason) override { run_.on_stalled(reason); }
    void on_late_answer(const mi::Value& results) override;
    void on_silent_step() override { run_.on_silent_step(); }
    void on_step_ignores_interrupt() override { tasks_.start(trap_stepped_line()); }

    void on_halted() override;
    void on_detaching() override { held_blocks_.let_all_go(); }
    void on_stopped(const Stop& stop) override;
    void on_running(bool asked) override { events_.on_running(asked); }
    void on_exited(const Exit& exit) override;

    link::Channel& channel_;
    backend::Backend backend_;
    Events& events_;
    Bindings bindings_;
    Selection selection_;
    Symbols symbols_;
    GpuModules modules_{channel_, symbols_};
    EntryHolds entry_holds_{selection_, modules_};
    Stacks stacks_{selection_, entry_holds_};
    PythonStacks python_{selection_};
    HostThreads host_threads_;
    std::optional<backend::Fault> fault_;
    Disassembler disassembler_{selection_, entry_holds_, backend_.instructions()};
    GpuCode code_{selection_, disassembler_, modules_, backend_.instructions()};
    Values values_;
    Memory memory_;
    Console console_;
    Registers registers_;
    HitJudge hits_;
    Traps traps_;
    ProbeQueries probes_{channel_, selection_, symbols_};
    Gates gates_{channel_, bindings_, symbols_, probes_};
    HeldBlocks held_blocks_{channel_, selection_, stacks_, entry_holds_, backend_.memory()};
    Monitors monitors_{channel_, bindings_, gates_,
                       probes_,  memory_,   [this](const std::string& text) { events_.on_message(text); }};
    StopPipeline pipeline_;
    RunControl run_;
    Target target_;
    /// The debugger said this before it had a program. If it never gets one, this says why.
    std::string first_words_;
    std::string gpu_trouble_;
    ProcessFacts processes_;
    bool delays_printf_ = false;
    bool fault_is_told_ = false;
    bool is_at_alarm_ = false;
    ChatterFilter chatter_;
    std::optional<mi::SourceLine> line_of_halt_;
    std::optional<backend::ApiError> api_error_;
    RecentText recent_console_;
    bool stops_at_api_errors_ = false;
    std::optional<std::vector<backend::Kernel>> kernels_;
    std::map<std::int64_t, backend::Dim3> launched_grids_;
    /// The kernel is kept from before the step that the program has halted in.
    std::optional<backend::Kernel> stepped_kernel_;
    /// This comes last, so that the run's coroutines are destroyed before the parts that they use.
    TaskScope tasks_;
};

}  // namespace gpudap::debugger
