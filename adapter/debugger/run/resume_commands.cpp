#include "debugger/run/resume_commands.hpp"

#include <variant>

#include "mi/commands.hpp"

namespace gpudap::debugger {

Task<Resume> select_for(Resume resume, Selection& selection, const HaltReader& last_halt, const backend::Stops& stops) {
    const bool proceeds = resume.kind == MotionKind::proceed;
    // The debugger steps only the side that is selected, host or GPU, off its breakpoint. The other would hit it again.
    const bool stays_on_gpu = resume.from.gpu_thread() != nullptr &&
                              std::holds_alternative<GpuThread>(last_halt.halted_thread()) &&
                              stops.prefers_selected_thread();
    if (proceeds && !stays_on_gpu) resume.from = {last_halt.halted_thread()};
    if (resume.from_host) resume.from = {last_halt.host_thread()};

    // A GPU step is booked to whichever host thread was selected last. If that is not the one that GPU events come in
    // on, a step into a function never ends.
    if (resume.from.gpu_thread() != nullptr) co_await selection.try_select(last_halt.host_thread());
    if (proceeds) {
        const bool selected = co_await selection.try_select(resume.from.thread);
        if (!selected) resume.from = {};
    } else {
        co_await selection.select(resume.from);
    }
    co_return resume;
}

link::Request request_for(MotionKind kind) {
    using link::Effect;
    switch (kind) {
        case MotionKind::step_over: return {mi::commands::next(), Effect::step};
        case MotionKind::step_into: return {mi::commands::step(), Effect::step};
        case MotionKind::step_out: return {mi::commands::finish(), Effect::step};
        case MotionKind::instruction_over: return {mi::commands::next_instruction(), Effect::step};
        case MotionKind::instruction_into: return {mi::commands::step_instruction(), Effect::step};
        case MotionKind::proceed: break;
    }
    return {mi::commands::resume(), Effect::proceed};
}

}  // namespace gpudap::debugger
