#pragma once

namespace gpudap::cli {

// Scripts depend on these. docs/recordings.md lists them.
inline constexpr int exit_success = 0;
/// A strict replay differs from its recording, or any from its expectation.
inline constexpr int exit_mismatch = 1;
/// Bad usage, a file that cannot be read, or input that is not DAP.
inline constexpr int exit_bad_input = 2;

}  // namespace gpudap::cli
