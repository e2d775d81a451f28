#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/backend.hpp"

namespace gpudap::backend {

/// Reads the records in another tool's log. The log does not say which debugger wrote it, so each vendor is asked in
/// turn.
class LogReader {
public:
    LogReader();

    /// Gives the reader that finds a GPU thread in these results. If none does, the first will do for a host thread.
    const Stops& stops_for(const mi::Value& results) const;
    std::optional<ApiError> read_api_error(const mi::Value& results, std::string_view console) const;
    std::optional<GpuPlace> read_announced_place(std::string_view console) const;

    /// Any result may tell more of the threads.
    void note(const mi::Value& results);
    /// Describes the GPU thread of a logged halt, if the record names one without its coordinates.
    std::optional<std::string> describe_unplaced_thread(const mi::Stop& stop) const;

private:
    std::vector<Backend> backends_;
};

}  // namespace gpudap::backend
