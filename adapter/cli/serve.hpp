#pragma once

namespace gpudap::cli {

/// Serves one client on stdin and stdout. Returns the exit code.
int serve_stdio();

}  // namespace gpudap::cli
