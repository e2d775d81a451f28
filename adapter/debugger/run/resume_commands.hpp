#pragma once

#include "debugger/run/halt_reader.hpp"
#include "debugger/run/motion.hpp"
#include "debugger/selection.hpp"

namespace gpudap::debugger {

/// This selects the thread that the debugger needs for this resume, and returns the resume with that thread.
Task<Resume> select_for(Resume resume, Selection& selection, const HaltReader& last_halt, const backend::Stops& stops);

link::Request request_for(MotionKind kind);

}  // namespace gpudap::debugger
