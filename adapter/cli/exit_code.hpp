#pragma once

namespace gpudap::cli {

// Scripts depend on these codes, which docs/ci.md lists.
inline constexpr int exit_success = 0;
/// A replay differs, the doctor has found a problem, or a program under triage has failed by itself.
inline constexpr int exit_failure = 1;
/// The usage is wrong, a file cannot be read, the input is not DAP, or the debugger does not work.
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_fault = 3;
inline constexpr int exit_hang = 4;
inline constexpr int exit_inconclusive = 5;

}  // namespace gpudap::cli
