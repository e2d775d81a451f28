#include "debugger/run/halt_reader.hpp"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "mi/commands.hpp"

namespace gpudap::debugger {

void HaltReader::note_resume(const Resume& resume) {
    stepped_.reset();
    if (resume.kind == MotionKind::proceed) return;
    if (const GpuThread* const thread = resume.from.gpu_thread()) stepped_ = backend_.threads().id_of(*thread);
    if (const auto* const thread = std::get_if<mi::ThreadId>(&resume.from.thread)) stepped_ = *thread;
}

void HaltReader::note_record_coming() {
    stepped_.reset();
    ++records_seen_;
}

std::variant<Stop, Exit> HaltReader::read(const mi::Value& results) {
    mi::Stop raw = mi::read_stop(results);
    // A record that follows the end of the process and names no place has been cut short.
    if (const std::optional<Announced> gone = std::exchange(announced_exit_, std::nullopt);
        gone && !raw.thread && !raw.frame) {
        raw.reason = mi::StopReason::exited;
        if (!raw.exit_code) raw.exit_code = gone->exit_code;
    }
    if (raw.reason == mi::StopReason::exited || raw.reason == mi::StopReason::killed_by_signal)
        return Exit{exit_code_of(raw), raw.signal_name};

    if (raw.thread && !raw.lane) host_thread_ = *raw.thread;
    Stop stop = interpret_stop(results, backend_.stops(), true);
    if (std::holds_alternative<NoThread>(stop.thread)) stop.thread = halted_thread_;
    if (awaits_entry_ && raw.frame && raw.frame->function == "main" && stop.reason == StopReason::breakpoint) {
        awaits_entry_ = false;
        stop.reason = StopReason::entry;
    }
    return stop;
}

void HaltReader::note_halt(Stop& stop) {
    if (!note_for_next_halt_.empty()) stop.explain(std::exchange(note_for_next_halt_, {}));
    halted_thread_ = stop.thread;
    stepped_.reset();
}

Task<HaltReader::AfterExit> HaltReader::look_after_exit_of(AnyThread stepped) {
    const std::uint64_t records_before = records_seen_;
    const auto* const on_gpu = std::get_if<GpuThread>(&stepped);
    stepped_.reset();
    if (on_gpu != nullptr)
        note_for_next_halt_ = fmt::format("The thread you stepped, {}, has exited.", describe_position(*on_gpu));

    // Where warps are threads too, a list of all threads would grow with the grid.
    const mi::Command question =
        on_gpu != nullptr ? mi::commands::describe_thread(host_thread_) : mi::commands::list_threads();
    const link::Reply reply = co_await channel_.send(question, link::Effect::control);
    if (records_seen_ != records_before) co_return AfterExit::record_follows;
    const std::vector<mi::Thread> threads = mi::read_threads(reply.record.results);
    // The host's threads carry on with the program's work, but a GPU step must not run away.
    if (threads.empty() || threads.front().running)
        co_return on_gpu != nullptr ? AfterExit::runs_on : AfterExit::record_follows;

    host_thread_ = threads.front().id;
    if (on_gpu == nullptr) note_for_next_halt_ = "The thread you stepped has exited.";
    const mi::Value no_record;
    co_await backend_.stops().study_stop(channel_, no_record);
    co_return AfterExit::halted_in_silence;
}

}  // namespace gpudap::debugger
