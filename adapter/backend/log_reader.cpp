#include "backend/log_reader.hpp"

#include "backend/registry.hpp"

namespace gpudap::backend {

LogReader::LogReader() {
    for (const Vendor* const vendor : vendors()) backends_.push_back(vendor->make_log_backend());
}

const Stops& LogReader::stops_for(const mi::Value& results) const {
    for (const Backend& backend : backends_) {
        if (backend.stops().read_place(results)) return backend.stops();
    }
    return backends_.front().stops();
}

std::optional<ApiError> LogReader::read_api_error(const mi::Value& results, std::string_view console) const {
    for (const Backend& backend : backends_) {
        if (std::optional<ApiError> error = backend.stops().read_api_error(results, console)) return error;
    }
    return std::nullopt;
}

std::optional<GpuPlace> LogReader::read_announced_place(std::string_view console) const {
    for (const Backend& backend : backends_) {
        if (const std::optional<GpuPlace> place = backend.threads().read_announced_place(console)) return place;
    }
    return std::nullopt;
}

void LogReader::note(const mi::Value& results) {
    for (Backend& backend : backends_) {
        backend.stops().on_logged_result(results);
        if (results.has("bkpt")) backend.stops().on_breakpoint(results["bkpt"]);
    }
}

std::optional<std::string> LogReader::describe_unplaced_thread(const mi::Stop& stop) const {
    for (const Backend& backend : backends_) {
        if (std::optional<std::string> text = backend.stops().describe_logged_thread(stop)) return text;
    }
    return std::nullopt;
}

}  // namespace gpudap::backend
