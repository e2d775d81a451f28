#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/discovery.hpp"
#include "backend/gpu_types.hpp"

namespace gpudap::backend {

/// One error that a sanitizer saw. Each thread's error is a record of its own.
struct SanitizerRecord {
    enum class Kind : std::uint8_t { fault, race, api_error };
    struct RaceSide {
        /// The direction is "write" or "read".
        std::string direction;
        mi::Frame frame;
        bool operator==(const RaceSide& other) const {
            return direction == other.direction && frame.source == other.frame.source;
        }
    };

    Kind kind = Kind::fault;
    /// The text is in the tool's own words, with no address in them.
    std::string what;
    bool is_failed_allocation = false;
    /// Only the thread's block and its place in the block are known.
    std::optional<GpuThread> thread;
    std::optional<std::uint64_t> address;
    /// This ends the clause "The address is ", as in "4 bytes after the nearest allocation at ...". It may be empty.
    std::string nearest_allocation;
    /// This is the innermost of the user's own frames, if one has a line.
    mi::Frame frame;
    /// This host code launched the kernel.
    std::optional<mi::Frame> launch;
    /// Python made the launch or the call from these frames, of which the innermost comes first.
    std::vector<mi::Frame> python_frames;
    std::vector<RaceSide> sides;
};

struct SanitizerReport {
    /// The API errors that only repeat an earlier record are left out.
    std::vector<SanitizerRecord> records;
    /// The tool stops recording at a limit, which is given here if it was reached.
    std::optional<std::size_t> reached_limit;
    /// This says why the report may lack errors that the program has. The text is empty if the tool ran to its end.
    std::string trouble;
};

/// A vendor's program that runs another and checks its kernels, with one of several tools.
class Sanitizer {
public:
    virtual ~Sanitizer() = default;

    virtual std::string_view name() const = 0;
    virtual std::vector<std::string> tools() const = 0;
    /// Prefers the copy beside the debugger, if its path is given. Throws Error if there is none.
    virtual std::string find(const std::string& debugger_path, const SearchPlaces& places) const = 0;

    /// Gives the arguments that choose a tool.
    virtual std::vector<std::string> tool_arguments(const std::string& tool) const = 0;
    /// Gives the arguments that make the sanitizer print nothing, and write its report into this folder.
    virtual std::vector<std::string> report_arguments(const std::string& folder) const = 0;
    virtual std::vector<std::string> arguments_to_ignore_api_errors() const = 0;
    /// The report may be missing or cut short.
    virtual SanitizerReport read_report(const std::string& folder) const = 0;
    /// Ends the sentence "There is no source line: ".
    virtual std::string_view how_to_get_lines() const = 0;
};

}  // namespace gpudap::backend
