#pragma once

#include <sys/types.h>

#include <string_view>

#include "mi/command.hpp"

namespace gpudap::link {

/// Does for a program at the far end of a pipe what `TracedProgram` does for one here, by way of the debugger's shell.
class FarInterrupts {
public:
    /// The command chooses its signal as `TracedProgram::try_to_interrupt` does.
    mi::Command interrupt(pid_t program, bool may_step_on_gpu);
    void on_line(std::string_view line);
    /// The debugger has not halted for the latest signal yet.
    bool is_pending() const { return is_pending_; }

private:
    bool is_pending_ = false;
    /// Until the command has its answer, a halt can only be for an earlier signal.
    bool is_being_sent_ = false;
};

}  // namespace gpudap::link
