// Through a pipe, a small shell script does at the far end what the warden does here. Once the debugger or the pipe has
// ended, it kills every process that carries the run's mark in its environment.
#pragma once

#include <optional>
#include <string>

#include "mi/command.hpp"

namespace gpudap::link {

/// Each run has a mark of its own.
std::string new_run_mark();
/// The shell that is about to become `$gpu_dap_debugger` runs this text. A debugger that `attaches` gets time to let
/// go, and if it does not, the warden takes its breakpoints out of `process`.
std::string start_far_warden(const std::string& mark, bool attaches, std::optional<int> process);
/// Any shell at the far end runs this text, to have the warden act as if the pipe had ended.
std::string alert_far_warden(const std::string& mark);
/// After this command, what the debugger has started lives on.
mi::Command dismiss_far_warden();

}  // namespace gpudap::link
