#pragma once

#include "debugger/run/halt_reader.hpp"
#include "debugger/run/motion.hpp"
#include "debugger/selection.hpp"

namespace gpudap::debugger {

/// Selects the thread that the debugger must have selected for this resume, and gives the resume with that thread.
Task<Resume> select_for(Resume resume, Selection& selection, const HaltReader& last_halt, const backend::Stops& stops);

link::Request request_for(MotionKind kind);

}  // namespace gpudap::debugger
