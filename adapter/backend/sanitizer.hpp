// NVIDIA's compute-sanitizer: its command line, and the report that it saves.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/gpu_types.hpp"

namespace gpudap::backend {

inline constexpr std::array<std::string_view, 4> sanitizer_tools{"memcheck", "racecheck", "initcheck", "synccheck"};
/// Each thread's error is a record of its own.
inline constexpr std::size_t most_sanitizer_records = 2000;

struct SanitizerRecord {
    enum class Kind : std::uint8_t { fault, race, api_error };
    struct RaceSide {
        /// "write" or "read".
        std::string direction;
        mi::Frame frame;
        bool operator==(const RaceSide& other) const {
            return direction == other.direction && frame.source == other.frame.source;
        }
    };

    Kind kind = Kind::fault;
    /// The tool's own words, with no address in them.
    std::string what;
    /// Only its block and thread are known.
    std::optional<GpuThread> thread;
    std::optional<std::uint64_t> address;
    /// The innermost of the user's own frames, if one has a line.
    mi::Frame frame;
    /// The host code that launched the kernel.
    std::optional<mi::Frame> launch;
    std::vector<RaceSide> sides;
};

struct SanitizerReport {
    /// Without the API errors that only repeat an earlier record.
    std::vector<SanitizerRecord> records;
    bool reached_limit = false;
    /// Why the report may lack errors that the program has; empty if the tool ran to its end.
    std::string trouble;
};

/// What goes between the tool's path and the program. It writes `xml_file` and `log_file`, and prints nothing.
std::vector<std::string> sanitizer_arguments(const std::string& tool, const std::string& xml_file,
                                             const std::string& log_file);
/// Takes what those two files hold, which may be cut short.
SanitizerReport read_sanitizer_report(std::string_view xml, std::string_view log);

}  // namespace gpudap::backend
