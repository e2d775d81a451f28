#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/interfaces/sanitizer.hpp"

namespace gpudap::gpu {

/// One mistake that a sanitizer saw, however many threads made it.
struct Finding {
    struct Line {
        std::string text;
        /// A click on the line opens this place.
        std::optional<mi::SourceLine> source;
    };

    backend::SanitizerRecord first;
    std::vector<backend::GpuThread> threads;
    std::vector<Line> lines;
};

/// The findings come in the order in which they first happened.
std::vector<Finding> gather_findings(const std::vector<backend::SanitizerRecord>& records, const std::string& tool);

}  // namespace gpudap::gpu
