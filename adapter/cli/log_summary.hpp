#pragma once

#include <string>

#include "link/mi_log.hpp"

namespace gpudap::cli {

struct LogSummary {
    /// The stops, moves of the focus and errors, in order.
    std::string story;
    /// Empty if the log has no times.
    std::string slowest_commands;
};

LogSummary summarise(const link::MiLog& log);

}  // namespace gpudap::cli
