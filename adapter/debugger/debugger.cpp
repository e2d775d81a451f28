#include "debugger/debugger.hpp"

#include "link/error.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

using link::Effect;

/// A debugger too old for one of these does without it.
std::vector<mi::Command> settings_we_rely_on() {
    std::vector<mi::Command> settings;
    for (const char* setting : {
             "mi-async on",  // Or an interrupt is never read.
             "non-stop off", "startup-with-shell on", "confirm off", "pagination off", "width unlimited",
             "style enabled off", "print pretty off", "print thread-events off", "charset UTF-8",
             "debuginfod enabled off",  // It can stall a launch for minutes.
         }) {
        settings.push_back(mi::commands::set(setting));
    }
    return settings;
}

}  // namespace

Debugger::Debugger(link::Channel& channel, std::unique_ptr<backend::GpuBackend> gpu, Breakpoints& breakpoints,
                   Events& events)
    : channel_(channel),
      gpu_(std::move(gpu)),
      breakpoints_(breakpoints),
      events_(events),
      selection_(channel, gpu_.get()),
      run_(channel, selection_, gpu_.get(), *this),
      stacks_(channel, selection_),
      values_(channel, selection_, stacks_, gpu_.get()),
      console_(selection_, values_, gpu_.get()) {
    channel_.observe(*this);
}

Task<> Debugger::load(Target target) {
    for (mi::Command& setting : settings_we_rely_on()) channel_.post(std::move(setting), Effect::control);
    if (!target.core_file.empty()) {
        co_await open_core(target.core_file);
        co_return;
    }
    const std::vector<link::Reply> replies = co_await channel_.send(load_commands(target));
    for (const link::Reply& reply : replies) reply.require();
    co_await breakpoints_.attach(channel_, gpu_.get());
}

Task<> Debugger::open_core(std::string path) {
    // The debugger makes one up.
    stacks_.hide_host_threads();
    breakpoints_.detach("A core dump does not run, so it stops at no breakpoint.");
    const mi::Command command = require_gpu().open_core(path);
    mi::Value results;
    try {
        const link::Reply reply = co_await channel_.send(command, Effect::control);
        results = reply.require();
    } catch (const Error& error) {
        // A dump that is cut short can even crash the debugger.
        throw Error(ErrorId::launch_failed,
                    "The debugger cannot open " + path +
                        ". Either the dump is damaged, or it needs a debugger as new as the driver that wrote it.\n" +
                        error.what());
    }
    if (!gpu_->read_place(results)) {
        throw Error(ErrorId::launch_failed, "The core dump " + path + " holds no running GPU thread.");
    }
    note_place(results);
    run_.use_core_dump(results);
}

void Debugger::note_place(const mi::Value& stop_results) {
    if (!gpu_) return;
    if (const std::optional<backend::GpuPlace> place = gpu_->read_place(stop_results)) selection_.note_place(*place);
}

const backend::GpuBackend& Debugger::require_gpu() const {
    if (gpu_) return *gpu_;
    throw Error(ErrorId::unsupported,
                R"(This debugger is plain gdb, which cannot see the GPU. Set "debugger": "cuda-gdb", or point )"
                "'debuggerPath' at one.");
}

Task<std::vector<backend::Kernel>> Debugger::kernels() {
    if (kernels_) co_return *kernels_;
    selection_.forget();
    std::vector<backend::Kernel> found = co_await require_gpu().kernels(channel_);
    kernels_ = found;
    co_return found;
}

Task<std::vector<backend::BlockRange>> Debugger::resident_blocks(backend::Kernel kernel) {
    selection_.forget();
    co_return co_await require_gpu().resident_blocks(channel_, std::move(kernel));
}

Task<std::vector<backend::ThreadRun>> Debugger::thread_runs(backend::Kernel kernel) {
    selection_.forget();
    co_return co_await require_gpu().thread_runs(channel_, std::move(kernel));
}

void Debugger::on_record(const mi::AsyncRecord& record) {
    const int id = record.results["id"].number<int>().value_or(0);
    if (record.is_stop()) {
        note_place(record.results);
        run_.on_stop_record(record.results);
    } else if (record.name == "thread-created") {
        if (stacks_.on_thread_created(mi::ThreadId{id})) events_.on_host_thread(mi::ThreadId{id}, true);
    } else if (record.name == "thread-exited") {
        if (stacks_.on_thread_exited(mi::ThreadId{id})) events_.on_host_thread(mi::ThreadId{id}, false);
    } else if (record.name == "thread-group-started") {
        breakpoints_.on_program_started();
    } else if (record.name == "thread-group-exited") {
        run_.on_process_gone(mi::read_exit_code(record.results));
    } else if (record.name == "breakpoint-modified") {
        for (const mi::Breakpoint& changed : mi::read_breakpoints(record.results)) breakpoints_.on_modified(changed);
    } else if (record.name == "breakpoint-deleted") {
        breakpoints_.on_deleted(mi::BreakpointNumber{id});
    }
}

void Debugger::on_lost(const std::string& reason) {
    breakpoints_.detach(reason);
    stacks_.hide_host_threads();
    events_.on_debugger_lost(reason);
    run_.on_debugger_gone();
}

void Debugger::on_halted() {
    stacks_.forget();
    values_.forget();
    kernels_.reset();
}

void Debugger::on_exited(int code, const std::string& signal_name) {
    breakpoints_.detach("The program has ended.");
    stacks_.hide_host_threads();
    events_.on_exited(code, signal_name);
}

}  // namespace gpudap::debugger
