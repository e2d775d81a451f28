// A tape is a run on a GPU as the adapter met it: the requests, the MI and the program's output. It holds none of the
// adapter's answers, which are in its expectation. docs/testing.md says how the two are made.
#pragma once

#include <string>
#include <vector>

#include "session/launch/connection.hpp"

namespace gpudap::tape {

/// Launches as for a user, and records the run at `run_path`, with the adapter's answers but with no snapshots.
session::Connector recording_connector(const std::string& run_path);

/// Both serve one client on stdin and stdout, and give the exit code.
int serve_live(const std::string& run_path);
int serve_tape(const std::string& tape_path);

/// Both print triage's report as JSON, and give its exit code. `plan` is a JSON object with the `subject`, the launch
/// `keys`, and perhaps a `timeout` in seconds.
int triage_live(const std::string& run_path, const std::string& plan);
int triage_tape(const std::string& tape_path);

/// Throws unless there are no `missing_commands`.
void require_complete(const std::string& tape_path, const std::vector<std::string>& missing_commands);

/// Writes the tape of a recorded run beside it, and the tape's expectation. A run is refused unless playing it gives
/// the answers that the client got on the GPU.
void cut_tape(const std::string& run_path);

/// Both play the tape, and throw if it lacks a command. The second also throws if the expectation is not met.
void write_expectation(const std::string& tape_path);
void check_expectation(const std::string& tape_path);

}  // namespace gpudap::tape
