// The recording file, as docs/recordings.md describes it.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text_lines.hpp"
#include "link/link.hpp"
#include "mi/record.hpp"

namespace gpudap::recording {

inline constexpr std::string_view recording_signature = "gpu-dap-recording";
inline constexpr int recording_version = 2;
/// The subject of the `file` entry that says that the debugger could answer through files.
inline constexpr std::string_view shared_files_question = "shared";

/// One line of a recording.
struct Entry {
    enum class Kind : std::uint8_t {
        /// Which debugger ran.
        debugger,
        /// A DAP request, when its handling began.
        request,
        /// A DAP response or event.
        answer,
        command,
        /// A line from the debugger.
        mi,
        /// The program's output.
        output,
        notice,
        /// A stop that the user saw.
        stop,
        source,
        closed,
        /// What the adapter found when it looked for a file on its own machine.
        file,
        /// About the launch configuration.
        warning,
        /// What the debugger wrote to a command's answer file. That command's result comes next.
        bytes,
    };

    Kind kind = Kind::mi;
    std::string text;
    /// A command's context, a source's path, or what was asked about a file.
    std::string subject;
    link::Effect effect = link::Effect::read;
    mi::Token token = 0;
    /// How long after the start of the recording this happened.
    std::chrono::microseconds time{};

    bool operator==(const Entry&) const = default;
};

/// A request's command as a recording holds it. The path of an answer file differs in each run, so it is left out.
std::string recorded_command(const link::Request& request);

struct Recording {
    std::vector<Entry> entries;
    /// The file ends in the middle of a line, which is left out.
    bool cut_short = false;

    /// The first entry of that kind, or null.
    const Entry* find(Entry::Kind kind) const;
    const Entry* find(Entry::Kind kind, std::string_view subject) const;
};

/// Reads a recording of any version one entry at a time, and gives the entries that the present version would hold.
class EntryReader {
public:
    /// Both throw Error.
    explicit EntryReader(TextLines lines);
    std::optional<Entry> next();
    bool is_cut_short() const { return is_cut_short_; }

private:
    std::optional<std::string_view> next_line();

    TextLines lines_;
    /// For an earlier version, this gives the entries to insert after each one in the file.
    std::function<std::vector<Entry>(const Entry&)> migrate_;
    std::deque<Entry> inserted_;
    std::size_t line_number_ = 0;
    bool is_cut_short_ = false;
};

/// Both end in a newline.
std::string format_header();
std::string format_entry(const Entry& entry);

/// `name` is for error messages. All three throw Error.
Recording parse_recording(std::string_view content, const std::string& name);
Recording load_recording(const std::string& path);
/// Checks all of it, and keeps only what does not grow with the run: the launch, the sources and the end.
Recording load_outline(const std::string& path);

}  // namespace gpudap::recording
