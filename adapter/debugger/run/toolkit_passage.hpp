#pragma once

#include <optional>

#include "backend/interfaces/toolchain.hpp"
#include "debugger/run/motion.hpp"
#include "debugger/stacks.hpp"
#include "debugger/symbols/symbols.hpp"

namespace gpudap::debugger {

/// This takes a step that would end in one of the toolkit's headers on to the user's own code.
class ToolkitPassage {
public:
    ToolkitPassage(Stacks& stacks, Symbols& symbols, const backend::Toolchain& toolchain)
        : stacks_(stacks), symbols_(symbols), toolchain_(toolchain) {}

    bool is_toolkit(const std::optional<mi::SourceLine>& line) const;
    /// This says whether the stepped thread stands at a line that its step should pass.
    Task<bool> is_needed(const Motion& step);
    /// Code that is inlined from a header counts as that of the function around it.
    Task<bool> is_in_users_function(std::optional<std::uint64_t> address);
    /// There is no result if the step should end at `now`.
    Task<std::optional<Resume>> next_resume(Motion& step, StepPosition now);
    /// There is no result if the thread is in the user's code already, or has none on its stack.
    Task<std::optional<Resume>> return_to_users_frame(AnyThread thread);

private:
    bool is_passed(const Motion& step, const std::optional<mi::SourceLine>& line) const;

    Stacks& stacks_;
    Symbols& symbols_;
    const backend::Toolchain& toolchain_;
};

}  // namespace gpudap::debugger
