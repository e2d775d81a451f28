#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mi/ids.hpp"
#include "mi/value.hpp"

namespace gpudap::mi {

struct SourceLine {
    /// The path is absolute where the debugger knows that.
    std::string file;
    int line = 0;

    bool operator==(const SourceLine&) const = default;
};

struct Frame {
    int level = 0;
    std::optional<std::uint64_t> address;
    /// The name is empty when it is unknown.
    std::string function;
    std::optional<SourceLine> source;
    /// The debugger names the library only for code with no line information.
    std::string library;
    std::string architecture;
};

struct Thread {
    ThreadId id{};
    std::string target_id;
    std::string name;
    bool running = false;
    std::optional<Frame> frame;
};

/// Reads `line` with `fullname`, `file` or `filename`, whichever the tuple has.
std::optional<SourceLine> read_source_line(const Value& tuple);
Frame read_frame(const Value& tuple);
/// Reads the results of `-stack-list-frames`.
std::vector<Frame> read_stack(const Value& results);
/// Reads the results of `-thread-info`.
std::vector<Thread> read_threads(const Value& results);

}  // namespace gpudap::mi
