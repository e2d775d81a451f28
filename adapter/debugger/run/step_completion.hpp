#pragma once

#include <optional>
#include <variant>

#include "backend/backend.hpp"
#include "debugger/breakpoints/bindings.hpp"
#include "debugger/run/hit_handler.hpp"
#include "debugger/run/toolkit_passage.hpp"
#include "debugger/stacks.hpp"

namespace gpudap::debugger {

/// The user sees this stop, or else the program is resumed in silence.
using Verdict = std::variant<Stop, Resume>;

/// This is the pipeline's stage for steps. Any halt makes the debugger forget its step: a logpoint, a hit that does not
/// count, our own interrupt, or another warp's breakpoint, which may be reported even when our thread has arrived too.
/// This looks where the stepped thread is, and either reports the step as done or takes it up again.
class StepCompletion {
public:
    StepCompletion(Stacks& stacks, Symbols& symbols, EntryHolds& holds, const Bindings& bindings,
                   const backend::Backend& backend)
        : stacks_(stacks),
          holds_(holds),
          bindings_(bindings),
          backend_(backend),
          toolkit_(stacks, symbols, backend.toolchain()) {}

    /// Steps then end in the toolkit's headers as in any other file.
    void step_into_toolkit() { steps_into_toolkit_ = true; }

    /// This notes where the step begins, and gives its first resume. It throws Error for a step that cannot be made.
    Task<Resume> begin(Motion& step);
    /// `passed` says that the halt is no reason to stop.
    Task<Verdict> judge(Motion& step, Halt halt, bool passed);
    /// This says whether the debugger has halted at the entry of a user's kernel that begins with a header's code.
    Task<bool> is_entry_in_toolkit(Stop stop);
    /// The motion has come to a kernel's entry, and becomes a step of that thread to the user's first line.
    Task<Verdict> enter_kernel(Motion& step, Stop entry);

private:
    Task<StepPosition> position_of(AnyThread thread, bool hides_inlined_toolkit);
    Task<bool> may_be_unfinished(const Motion& step, const Stop& stop);
    Task<bool> is_in_call_that_step_skips(AnyThread thread, std::size_t calls_deep, bool is_hidden);
    Task<std::optional<Resume>> rest_of_plain_step(const Motion& step, StepPosition now, bool is_hidden);
    Task<std::optional<Resume>> what_remains(Motion& step, bool is_hidden);
    Task<Resume> without_unsafe_finish(Motion& step, Resume resume);
    Task<Resume> made_safe(Motion& step, Resume resume, StepPosition from);
    Task<Verdict> leave_kernel(Motion& step, Stop stop);
    void note_passed_hit(Motion& step, const Stop& stop) const;

    Stacks& stacks_;
    EntryHolds& holds_;
    const Bindings& bindings_;
    const backend::Backend& backend_;
    ToolkitPassage toolkit_;
    bool steps_into_toolkit_ = false;
};

}  // namespace gpudap::debugger
